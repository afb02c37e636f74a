#include "hlokit/transforms/expand/Unsigned.h"

#include "hlokit/transforms/expand/Formulas.h"

#include <cmath>

using namespace mlir;

namespace hlokit::expanding {
namespace {

unsigned widthOf(Expr x) { return x.element().getIntOrFloatBitWidth(); }
Expr allOnesLike(Expr x) { return x.withBits(APInt::getAllOnes(widthOf(x))); }

Expr zeroExtended(Expr x, unsigned width) {
  Expr wide = x.as(IntegerType::get(x.value.getContext(), width));
  return wide & wide.withBits(APInt::getLowBitsSet(width, widthOf(x)));
}

} // namespace

Expr flipSignBit(Expr x) { return apply("xor", {x, x.withBits(APInt::getSignMask(widthOf(x)))}); }

// Half of `a` is not negative, and twice its quotient is at most one short. A divisor with its top
// bit set goes in once or not at all.
Expr unsignedQuotient(Expr a, Expr b) {
  Expr half = (a >> 1) / select(b > 0, b, 1), estimate = select(b > 0, half + half, 0);
  Expr isShort = flipSignBit(a - estimate * b) >= flipSignBit(b);
  return select(b == 0, allOnesLike(a), select(isShort, estimate + 1, estimate));
}

// The top bit of the exponent makes no difference to an odd base, and takes an even one to zero.
Expr unsignedPower(Expr base, Expr exponent) {
  Expr rest = exponent & exponent.withBits(APInt::getSignedMaxValue(widthOf(exponent)));
  return select((exponent < 0) & ((base & 1) == 0), 0, pow(base, rest));
}

Expr fromUnsigned(Expr x, Type element) {
  unsigned width = widthOf(x);
  if (auto complex = dyn_cast<ComplexType>(element))
    return fromUnsigned(x, complex.getElementType()).as(element);
  if (element.isInteger()) {
    unsigned wanted = element.getIntOrFloatBitWidth();
    return wanted > width ? zeroExtended(x, wanted) : x.as(element);
  }
  if (width < 32 || (width == 32 && element.isF64()))
    return zeroExtended(x, width < 32 ? 32 : 64).as(element);
  // The bit that halving drops is kept, so that the one rounding goes the same way.
  Expr half = ((x >> 1) | (x & 1)).as(element);
  return select(x < 0, half + half, x.as(element));
}

Expr toUnsigned(Expr value, IntegerType element) {
  Expr x = atLeastSingle(value.isComplex() ? real(value) : value);
  unsigned width = element.getWidth();
  if (width < 32)
    return min(max(x, 0), std::ldexp(1, width) - 1)
        .as(IntegerType::get(element.getContext(), 32))
        .as(element);
  double top = std::ldexp(1, width - 1);
  Expr lower = max(x, 0).as(element), upper = flipSignBit((x - top).as(element));
  return select(x >= 2 * top, allOnesLike(lower), select(x >= top, upper, lower));
}

} // namespace hlokit::expanding
