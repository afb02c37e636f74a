#include "hlokit/transforms/chlo/Functions.h"

#include <cmath>

using namespace mlir;

namespace hlokit::lowering {
namespace {

const llvm::fltSemantics &semanticsOf(Expr x) {
  return cast<FloatType>(x.element()).getFloatSemantics();
}

/// Moves `x` towards `y`, by adding `step` to its bits or taking it away.
Expr stepBits(Expr x, Expr y, double step) {
  const llvm::fltSemantics &semantics = semanticsOf(x);
  unsigned width = APFloat::getSizeInBits(semantics);
  Type integer = IntegerType::get(x.value.getContext(), width, IntegerType::Unsigned);
  Expr from = x.bitcast(integer), to = y.bitcast(integer);
  APInt signMask =
      APFloat::semanticsHasSignedRepr(semantics) ? APInt::getSignMask(width) : APInt(width, 0);
  Expr signBit = from.withBits(signMask), rest = from.withBits(~signMask);
  Expr fromSize = from & rest, toSize = to & rest, toSign = to & signBit;

  Expr grows = ((from & signBit) == toSign) & (toSize > fromSize);
  Expr next = select(grows, from + step, from - step);
  // Formats without a negative zero spend its bits on NaN.
  if (APFloat(semantics, signMask).isNaN())
    next = select(next == signBit, 0, next);
  next = select(fromSize == 0, toSign | step, next);
  next = select((from == to) | ((fromSize | toSize) == 0), to, next);
  return select(isNan(x), from, select(isNan(y), to, next)).bitcast(x.element());
}

} // namespace

Expr nextAfter(Expr x, Expr y) {
  const llvm::fltSemantics &semantics = semanticsOf(x);
  if (APFloat::getSizeInBits(semantics) != 6)
    return stepBits(x, y, 1);
  // No integer has six bits. Scaled so that the subnormals line up, these floats are every nth f16.
  const llvm::fltSemantics &half = APFloat::IEEEhalf();
  Type carrier = Float16Type::get(x.value.getContext());
  double scale =
      std::ldexp(1, APFloat::semanticsMinExponent(half) - APFloat::semanticsMinExponent(semantics));
  double step =
      std::ldexp(1, APFloat::semanticsPrecision(half) - APFloat::semanticsPrecision(semantics));
  return (stepBits(x.as(carrier) * scale, y.as(carrier) * scale, step) / scale).as(x.element());
}

Expr multiplyHigh(Expr a, Expr b) {
  auto type = cast<IntegerType>(a.element());
  unsigned width = type.getWidth();
  if (width < 64) {
    Type wide = IntegerType::get(type.getContext(), 2 * width, type.getSignedness());
    Expr product = a.as(wide) * b.as(wide);
    return apply(type.isUnsigned() ? "shift_right_logical" : "shift_right_arithmetic",
                 {product, width})
        .as(type);
  }
  constexpr double kLowHalf = 0xFFFFFFFF;
  Expr aLow = a & kLowHalf, aHigh = a >> 32, bLow = b & kLowHalf, bHigh = b >> 32;
  Expr middle = aHigh * bLow + ((aLow * bLow) >> 32);
  Expr carried = aLow * bHigh + (middle & kLowHalf);
  Expr high = aHigh * bHigh + (middle >> 32) + (carried >> 32);
  return type.isUnsigned() ? high : high - select(a < 0, b, 0) - select(b < 0, a, 0);
}

} // namespace hlokit::lowering
