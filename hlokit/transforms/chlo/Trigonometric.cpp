#include "hlokit/transforms/chlo/Functions.h"

#include <numbers>

namespace hlokit::lowering {
namespace {

using std::numbers::ln2, std::numbers::pi;

/// Above this, adding 1 to the square changes nothing; the square is still far from overflow.
double hugeFor(Expr x) { return x.isDouble() ? 0x1p30 : 0x1p14; }

/// As in XLA, a negative zero counts as positive, also on a branch cut.
Expr negateBelowZero(Expr x, Expr sign) { return select(sign < 0, -x, x); }

Expr asinhOfMagnitude(Expr a) {
  Expr squared = a * a;
  return select(a > hugeFor(a), log(a) + ln2, log1p(a + squared / (1 + sqrt(1 + squared))));
}

/// sinh and cosh of one real number, times a factor that may bring them back from overflow.
class Hyperbolic {
public:
  explicit Hyperbolic(Expr x) : x(x), a(abs(x)), isLarge(a > (x.isDouble() ? 700 : 80)) {}

  Expr sinh(std::optional<Expr> factor = {}) const {
    Expr e = expm1(a), grown = exp(a);
    return sign(x) * scaled(0.5 * select(a < 1, e + e / grown, grown - 1 / grown), factor);
  }

  Expr cosh(std::optional<Expr> factor = {}) const {
    Expr grown = exp(a);
    return scaled(0.5 * grown + 0.5 / grown, factor);
  }

private:
  Expr scaled(Expr moderate, std::optional<Expr> factor) const {
    // The select between the two roots keeps compilers from merging them into exp(a).
    Expr root = exp(0.5 * a);
    Expr first = select(isLarge, 0.5 * root, moderate), second = select(isLarge, root, 1);
    return factor ? select(*factor == 0, *factor, first * *factor * second) : first * second;
  }

  Expr x, a, isLarge;
};

/// The parts of `asinAcosKernel`, from the roots of 1 + z and 1 - z, so that nothing cancels.
std::pair<Expr, Expr> inverseSineParts(Expr realPart, Expr imagPart) {
  Expr x = abs(realPart), y = abs(imagPart);
  auto rootOf = [&](Expr along) {
    Expr major = sqrt(0.5 * (hypot(along, y) + along));
    return std::pair{major, select(major == 0, 0, 0.5 * y / major)};
  };
  auto [plusReal, plusImag] = rootOf(1 + x);
  auto [major, minor] = rootOf(abs(1 - x));
  Expr isInside = x <= 1;
  Expr minusReal = select(isInside, major, minor), minusImag = select(isInside, minor, major);
  Expr adjacent = minusReal * plusReal + minusImag * plusImag;
  Expr growth = asinhOfMagnitude(minusReal * plusImag + minusImag * plusReal);

  Expr isHuge = (x > hugeFor(x)) | (y > hugeFor(y));
  return {select(isHuge, y, adjacent),
          select(isHuge, log(hypot(0.5 * x, 0.5 * y)) + 2 * ln2, growth)};
}

std::pair<Expr, Expr> atanhParts(Expr realPart, Expr y) {
  Expr x = abs(realPart), gap = 1 - x, toPole = hypot(gap, y);
  Expr growth = select(toPole < 1 / hugeFor(x), 0.5 * (log(1 + x) - log(toPole)),
                       0.25 * log1p(4 * x / (gap * gap + y * y)));
  Expr angle = 0.5 * atan2(2 * y, gap * (1 + x) - y * y);

  // Far out, atanh(z) is 1 / z + i pi / 2.
  Expr larger = max(x, abs(y)), isHuge = larger > hugeFor(x);
  Expr u = x / larger, v = y / larger, isInfinite = larger == kInfinity;
  Expr scale = larger * (u * u + v * v);
  growth = select(isHuge, select(isInfinite, 0, u / scale), growth);
  Expr quarterTurn = negateBelowZero(Expr(pi / 2).like(x), y);
  angle = select(isHuge, select(isInfinite, quarterTurn, quarterTurn - v / scale), angle);
  return {negateBelowZero(growth, realPart), angle};
}

} // namespace

Expr asinAcosKernel(Expr z) {
  auto [adjacent, growth] = inverseSineParts(real(z), imag(z));
  return complex(adjacent, growth);
}

Expr asin(Expr z) {
  if (!z.isComplex())
    return atan2(z, sqrt((1 - z) * (1 + z)));
  Expr x = real(z), y = imag(z);
  auto [adjacent, growth] = inverseSineParts(x, y);
  return complex(atan2(x, adjacent), negateBelowZero(growth, y));
}

Expr acos(Expr z) {
  if (!z.isComplex())
    return atan2(sqrt((1 - z) * (1 + z)), z);
  Expr x = real(z), y = imag(z);
  auto [adjacent, growth] = inverseSineParts(x, y);
  return complex(atan2(adjacent, x), negateBelowZero(-growth, y));
}

Expr atan(Expr z) {
  if (!z.isComplex())
    return atan2(z, 1);
  auto [growth, angle] = atanhParts(-imag(z), real(z));
  return complex(angle, -growth);
}

Expr asinh(Expr z) {
  if (!z.isComplex())
    return sign(z) * asinhOfMagnitude(abs(z));
  Expr x = real(z), y = imag(z);
  auto [adjacent, growth] = inverseSineParts(y, x);
  return complex(negateBelowZero(growth, x), atan2(y, adjacent));
}

Expr acosh(Expr z) {
  if (!z.isComplex()) {
    Expr excess = z - 1;
    return select(z > hugeFor(z), log(z) + ln2, log1p(excess + sqrt(excess) * sqrt(z + 1)));
  }
  Expr x = real(z), y = imag(z);
  auto [adjacent, growth] = inverseSineParts(x, y);
  return complex(growth, negateBelowZero(atan2(adjacent, x), y));
}

Expr atanh(Expr z) {
  if (!z.isComplex()) {
    Expr a = abs(z);
    return sign(z) * (0.5 * log1p(2 * a / (1 - a)));
  }
  auto [growth, angle] = atanhParts(real(z), imag(z));
  return complex(growth, angle);
}

Expr sinh(Expr z) {
  if (!z.isComplex())
    return Hyperbolic(z).sinh();
  Hyperbolic x(real(z));
  Expr y = imag(z);
  return complex(x.sinh(cos(y)), x.cosh(sin(y)));
}

Expr cosh(Expr z) {
  if (!z.isComplex())
    return Hyperbolic(z).cosh();
  Hyperbolic x(real(z));
  Expr y = imag(z);
  return complex(x.cosh(cos(y)), x.sinh(sin(y)));
}

Expr square(Expr z) {
  if (!z.isComplex())
    return z * z;
  Expr x = real(z), y = imag(z), a = abs(x);
  Expr cancels = (a == abs(y)) & (a < kInfinity);
  return complex(select(cancels, 0, (x - y) * (x + y)), 2 * (x * y));
}

Expr conj(Expr z) { return z.isComplex() ? complex(real(z), -imag(z)) : z; }

} // namespace hlokit::lowering
