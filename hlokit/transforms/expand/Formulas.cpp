#include "hlokit/transforms/expand/Formulas.h"

#include <numbers>

using namespace mlir;

namespace hlokit::expanding {
namespace {

using std::numbers::ln2, std::numbers::log2e;

Expr hasSignBit(Expr x) { return (x < 0) | (1 / x < 0); }

/// The sides of a right triangle, from which its third follows without overflow.
struct Legs {
  Legs(Expr x, Expr y)
      : across(abs(x)), up(abs(y)), longer(max(across, up)),
        ratio(select(across == up, Expr(1).like(x), min(across, up) / longer)),
        isInfinite((across == kInfinity) | (up == kInfinity)) {}

  Expr across, up, longer, ratio;
  /// Even if the other leg is NaN.
  Expr isInfinite;
};

/// `x^2 + y^2 + rest`, accurate even where the terms cancel.
Expr squaresPlus(Expr x, Expr y, Expr rest) {
  TwoParts first = exactProduct(x, x), second = exactProduct(y, y);
  TwoParts some = exactSum(first.high, rest), all = exactSum(some.high, second.high);
  return all.high + ((some.low + all.low) + (first.low + second.low));
}

/// `log|x + iy|`. Near the unit circle it comes from `excess`, which is `x^2 + y^2 - 1`.
Expr logOfModulus(Expr x, Expr y, Expr excess) {
  Legs legs(x, y);
  Expr far = log(legs.longer) + 0.5 * log1p(legs.ratio * legs.ratio);
  Expr isNear = (legs.longer > 0.5) & (legs.longer < 2);
  return select(legs.isInfinite, kInfinity, select(isNear, 0.5 * log1p(excess), far));
}

/// A zero angle stays one, whatever the size.
template <typename Scale>
Expr fromPolar(Expr exponent, Expr angle, Scale scale) {
  Expr vanishes = (exponent == -kInfinity) & apply("not", {apply("is_finite", {angle})});
  Expr turn = select(vanishes, 0, angle);
  return complex(scale(cos(turn)), select(turn == 0, turn, scale(sin(turn))));
}

} // namespace

// tan(x + iy) = (sin x cos x + i sinh y cosh y) / (cos^2 x + sinh^2 y). Both sides of the fraction
// are multiplied by 4 exp(-2|y|), so that nothing overflows.
Expr tangent(Expr z) {
  if (!z.isComplex())
    return sin(z) / cos(z);
  Expr y = imag(z), exponent = -2 * abs(y);
  Expr x = select(exponent == -kInfinity, 0, real(z)), cosine = cos(x);
  Expr drop = expm1(exponent), weight = 4 * exp(exponent) * cosine;
  Expr divisor = weight * cosine + drop * drop;
  return complex(weight * sin(x) / divisor, sign(y) * (-drop * (2 + drop) / divisor));
}

Expr twoToThe(Expr z) {
  if (!z.isComplex())
    return pow(2, z);
  Expr x = real(z), size = pow(2, x);
  return fromPolar(x, imag(z) * ln2, [&](Expr part) { return size * part; });
}

Expr logBaseTwo(Expr x) {
  if (x.isComplex()) {
    Expr natural = log(x);
    return complex(real(natural) * log2e, imag(natural) * log2e);
  }
  // Programs take the floor of this, so a power of two must give a whole number.
  Expr estimate = log(x) * log2e, whole = round(estimate);
  return select(pow(2, whole) == x, whole, estimate);
}

Expr complexExp(Expr z) {
  // Beyond this the exponential overflows, though its product with a sine may not.
  Expr x = real(z), isLarge = x > (x.isDouble() ? 700 : 80);
  Expr first = exp(select(isLarge, 0.5 * x, x)), second = select(isLarge, first, 1);
  return fromPolar(x, imag(z), [&](Expr part) { return first * part * second; });
}

Expr complexLog(Expr z) {
  Expr x = real(z), y = imag(z);
  return complex(logOfModulus(x, y, squaresPlus(x, y, Expr(-1).like(x))), atan2(y, x));
}

Expr complexLog1p(Expr z) {
  Expr x = real(z), y = imag(z), shifted = 1 + x;
  return complex(logOfModulus(shifted, y, squaresPlus(x, y, x + x)), atan2(y, shifted));
}

// The larger part is sqrt((|z| + |x|) / 2), and the product of the two parts is |y| / 2.
Expr complexSqrt(Expr z) {
  Expr x = real(z), y = imag(z);
  Legs legs(x, y);
  Expr across = select(legs.across >= legs.up, 1, legs.ratio);
  Expr larger =
      select(legs.isInfinite, kInfinity,
             sqrt(legs.longer) * sqrt(0.5 * (sqrt(1 + legs.ratio * legs.ratio) + across)));
  Expr smaller = select((larger == 0) | (legs.up == kInfinity), legs.up, legs.up / (2 * larger));
  Expr isLeft = x < 0, height = select(isLeft, larger, smaller);
  return complex(select(isLeft, smaller, larger), select(hasSignBit(y), -height, height));
}

Expr atLeastSingle(Expr x) {
  Type single = Float32Type::get(x.value.getContext());
  if (x.isComplex())
    return stablehlo::elementBits(x.element()) < 64 ? x.as(ComplexType::get(single)) : x;
  return stablehlo::elementBits(x.element()) < 32 ? x.as(single) : x;
}

bool hasDefaultAccuracy(Operation *op) {
  auto accuracy = op->getAttrOfType<stablehlo::ResultAccuracyAttr>("result_accuracy");
  return !accuracy || accuracy.getMode().getValue() == stablehlo::ResultAccuracyMode::DEFAULT;
}

} // namespace hlokit::expanding
