// Sums and products without rounding errors, in the operands' own type: many back ends have no f64.

#include "hlokit/transforms/expand/Formulas.h"

#include <cmath>

using namespace mlir;

namespace hlokit::expanding {
namespace {

Expr bitsOf(Expr x) {
  return x.bitcast(IntegerType::get(x.value.getContext(), x.isDouble() ? 64 : 32));
}

/// Two numbers of half the digits each, whose products are therefore exact.
TwoParts halves(Expr x) {
  unsigned dropped = x.isDouble() ? 27 : 12;
  Expr bits = bitsOf(x);
  APInt mask = APInt::getBitsSetFrom(x.isDouble() ? 64 : 32, dropped);
  Expr high = ((bits + std::ldexp(1, dropped - 1)) & bits.withBits(mask)).bitcast(x.element());
  return {high, x - high};
}

/// An inexact sum becomes whichever of its two neighbours has a last bit of 1. That is never a tie
/// of a later, coarser rounding, which thus gives what rounding the exact sum would.
Expr sumRoundedToOdd(Expr a, Expr b) {
  auto [sum, error] = exactSum(a, b);
  Expr bits = bitsOf(sum), outward = error * sign(sum);
  return select(outward < 0, (bits - 1) | 1, select(outward > 0, bits | 1, bits))
      .bitcast(a.element());
}

/// While nothing overflows. With a * b = 1 + 2^-24 + 2^-60 and c = 2^-70 in f32, the high parts sum
/// to 1 and the low ones to 2^-24 and an odd last bit, which breaks the tie upward.
Expr multiplyAddInRange(Expr a, Expr b, Expr c, bool isProductExact) {
  if (isProductExact)
    return sumRoundedToOdd(a * b, c);
  TwoParts product = exactProduct(a, b), sum = exactSum(product.high, c);
  Expr fused = sum.high + sumRoundedToOdd(sum.low, product.low);
  // The plain form has the right infinities, NaNs and signs of zero.
  return select(apply("is_finite", {fused}) & (fused != 0), fused, a * b + c);
}

} // namespace

TwoParts exactSum(Expr a, Expr b) {
  Expr sum = a + b, fromB = sum - a;
  return {sum, (a - (sum - fromB)) + (b - fromB)};
}

// Every multiplication here is exact, so a compiler that fuses one with a sum changes nothing.
TwoParts exactProduct(Expr a, Expr b) {
  TwoParts x = halves(a), y = a.value == b.value ? x : halves(b);
  Expr top = x.high * y.high, middle = x.high * y.low + x.low * y.high, high = top + middle;
  return {high, ((top - high) + middle) + x.low * y.low};
}

Expr fusedMultiplyAdd(Expr a, Expr b, Expr c) {
  const llvm::fltSemantics &semantics = cast<FloatType>(a.element()).getFloatSemantics();
  bool isNarrow = APFloat::getSizeInBits(semantics) < 32;
  Expr x = atLeastSingle(a), y = atLeastSingle(b), z = atLeastSingle(c);
  int largest = APFloat::semanticsMaxExponent(semantics);
  if (largest < 64)
    return multiplyAddInRange(x, y, z, isNarrow);

  // Near overflow, the larger factor and the addend are scaled down. Beside an infinite addend only
  // the sign of a product counts, and a finite one must not overflow.
  Expr xSize = abs(x), ySize = abs(y), isFirstLarger = xSize > ySize;
  Expr larger = select(isFirstLarger, x, y), smaller = select(isFirstLarger, y, x);
  smaller = select(apply("is_finite", {z}), smaller, sign(smaller));
  int digits = x.isDouble() ? 53 : 24;
  Expr productSize = xSize * ySize;
  Expr isHuge =
      (max(abs(larger), productSize) > std::ldexp(1, largest - 2 * digits)) & (productSize != 0);
  Expr scale = select(isHuge, Expr(std::ldexp(1, -digits)).like(x), 1);
  return multiplyAddInRange(larger * scale, smaller, z * scale, isNarrow) / scale;
}

} // namespace hlokit::expanding
