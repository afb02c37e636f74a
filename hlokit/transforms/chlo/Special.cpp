#include "hlokit/transforms/chlo/Functions.h"
#include "hlokit/transforms/chlo/Polynomials.h"

#include <numbers>

namespace hlokit::lowering {
namespace {

using std::numbers::pi;

/// Beyond this, erfc is zero in f64.
constexpr double kErfcLimit = 28;

Expr erfNearZero(Expr x) { return x * kErf(x * x); }

/// exp(a^2) erfc(a), from 1/2 to the limit.
Expr scaledErfc(Expr a) { return kErfcTail((a - 3) / (a + 3)) / (a + 0.5); }

Expr lgammaOfPositive(Expr x) {
  // Steps of one lead to the interval around 2.
  Expr nearest = round(x);
  Expr steps = select(nearest == 0, x * (1 + x), select(nearest == 1, x, x - 1));
  Expr offset = x - nearest, base = offset * kLgamma(offset), logSteps = log(steps);
  Expr small = select(nearest < 2, base - logSteps, select(nearest == 2, base, base + logSteps));

  constexpr double kHalfLogTwoPiLessHalf = 0.41893853320467274178;
  Expr inverse = 1 / x;
  Expr remainder = kHalfLogTwoPiLessHalf + inverse * kLgammaTail(inverse * inverse);
  return select(x < 3.5, small, (x - 0.5) * (log(x) - 1) + remainder);
}

Expr digammaOfPositive(Expr x) {
  constexpr double kRoot = 1.4616321449683623413;
  Expr isBelowOne = x < 1, inverse = 1 / x;
  Expr y = select(isBelowOne, x + 1, x);
  Expr small = (y - kRoot) * kDigamma(y) / y - select(isBelowOne, inverse, 0);
  Expr large = log(x) - inverse * (0.5 + inverse * kDigammaTail(inverse * inverse));
  return select(x < 4, small, large);
}

/// The first terms of the series, and the Euler-Maclaurin formula for the rest.
Expr zetaOfPositive(Expr s, Expr q) {
  // B(2k) / (2k)!, for the Bernoulli numbers B.
  constexpr double kCorrections[] = {1.0 / 12,
                                     -1.0 / 720,
                                     1.0 / 30240,
                                     -1.0 / 1209600,
                                     1.0 / 47900160,
                                     -691.0 / 1307674368000,
                                     1.0 / 74724249600,
                                     -3617.0 / 10670622842880000.0,
                                     43867.0 / 5109094217170944000.0};
  int terms = s.isDouble() ? 9 : 4;
  Expr start = q + terms, inverse = 1 / start;
  Expr corrections = kCorrections[terms - 1];
  for (int k = terms - 1; k > 0; --k) {
    Expr ratio = ((s + (2 * k - 1)) * inverse) * ((s + 2 * k) * inverse);
    corrections = corrections * ratio + kCorrections[k - 1];
  }
  Expr power = pow(start, 1 - s);
  Expr sum = power * (1 / (s - 1) + inverse * (0.5 + s * inverse * corrections));
  sum = select(power == 0, 0, sum);
  Expr exponent = -s;
  for (int k = terms - 1; k >= 0; --k)
    sum = sum + pow(k ? q + k : q, exponent);
  return sum;
}

Expr isEven(Expr x) { return floor(0.5 * x) * 2 == x; }

} // namespace

Expr erf(Expr x) {
  Expr a = min(abs(x), kErfcLimit);
  return select(a < 1, erfNearZero(x), sign(x) * (1 - exp(-(a * a)) * scaledErfc(a)));
}

Expr erfc(Expr x) {
  // exp would magnify the rounding of a^2, so the square is split into an exact part and the rest.
  Expr a = min(abs(x), kErfcLimit), coarse = floor(a * 256) * (1.0 / 256);
  Expr tail = exp(-(coarse * coarse)) * (exp((coarse - a) * (coarse + a)) * scaledErfc(a));
  return select(x >= 0.5, tail, select(x > -1, 1 - erfNearZero(x), 2 - tail));
}

Expr erfInv(Expr x) {
  Expr w = -log((1 - x) * (1 + x)), root = sqrt(w);
  Expr tail = kErfInvTail(root);
  if (x.isDouble())
    tail = select(root < 4, tail, kErfInvFarTail(root));
  return x * select(w == kInfinity, w, select(w < 4, kErfInvCentre(w), tail));
}

Expr besselI1e(Expr x) {
  Expr a = abs(x);
  return select(a < 10, x * kBesselI1(x * x) * exp(-a), sign(x) * kBesselI1Tail(1 / a) / sqrt(a));
}

Expr lgamma(Expr x) {
  Expr a = abs(x), positive = lgammaOfPositive(a), toPole = abs(a - round(a));
  Expr reflected = -(log(sin(pi * toPole) * (1 / pi)) + log(a) + positive);
  Expr isInfinite = (a == kInfinity) | ((x <= 0) & (toPole == 0));
  return select(isInfinite, kInfinity, select(x < 0, reflected, positive));
}

Expr digamma(Expr x) {
  Expr isReflected = x <= 0, toPole = x - round(x), angle = pi * toPole;
  Expr positive = digammaOfPositive(select(isReflected, 1 - x, x));
  Expr reflected = select(toPole == 0, kNan, positive - pi * cos(angle) / sin(angle));
  return select(isReflected, reflected, positive);
}

Expr zeta(Expr s, Expr q) {
  // For a negative q, the terms before the sign changes are a difference of two more series.
  Expr isReflected = q <= 0, fraction = q - floor(q), hasEvenPower = isEven(s);
  Expr positive = zetaOfPositive(s, select(isReflected, fraction, q));
  Expr before = zetaOfPositive(s, -floor(-q) - q) - zetaOfPositive(s, 1 - q);
  Expr reflected = positive + select(hasEvenPower, before, -before);
  reflected = select(floor(q) == q, select(hasEvenPower, kInfinity, Expr(kNan).like(s)), reflected);
  reflected = select(floor(s) == s, reflected, kNan);
  Expr sum = select(isReflected, reflected, positive);
  return select(s == 1, kInfinity, select(s < 1, kNan, sum));
}

Expr polygamma(Expr n, Expr x) {
  Expr order = n + 1, magnitude = round(exp(lgammaOfPositive(order))) * zeta(order, x);
  Expr value = select(n == 0, digamma(x), select(isEven(n), -magnitude, magnitude));
  return select((n >= 0) & (n - floor(n) == 0), value, kNan);
}

} // namespace hlokit::lowering
