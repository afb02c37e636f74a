#include "hlokit/kernels/Special.h"

#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Math.h"
#include "hlokit/kernels/Scalars.h"

#include <cstring>
#include <numbers>

namespace hlokit {
namespace {

using math::polynomial;
using std::numbers::pi;
using Complex = std::complex<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

// GELU and normal sampling spend their time in the error functions, so those vectorise in single
// precision. The polynomials are weighted least-squares fits.

/// For |x| <= 1.
[[gnu::always_inline]] inline float erfNearZero(float x) {
  return x + x * polynomial(x * x, 0.128379166, -0.376126256, 0.112835822, -0.0268536911,
                            0.00518809889, -0.000800818934, 7.84725918e-05);
}

struct SingleErf {
  [[gnu::always_inline]] float operator()(float x) const {
    float size = std::abs(x) > 4 ? 4 : std::abs(x);
    // Beside 1, only the absolute error of erfc counts, so a short fit of its logarithm will do.
    float logTail = polynomial(size - 1, -1.84960557, -2.63896436, -0.843141245, -0.04142086,
                               0.0097686101, -0.00174326711, 0.000165403703);
    return std::copysign(size < 1 ? erfNearZero(size) : 1 - math::ordinaryExp(logTail), x);
  }
};

/// In three passes, since the processor cannot look far enough ahead to overlap longer bodies.
void singleErfc(void *__restrict out, const void *__restrict a, const void *, const void *,
                int64_t count, int64_t) {
  auto *result = static_cast<float *>(out);
  const auto *x = static_cast<const float *>(a);
  auto sizeAt = [x](int64_t i) { return std::abs(x[i]) > 10.2f ? 10.2f : std::abs(x[i]); };
  for (int64_t i = 0; i < count; ++i) {
    float t = 2 / (2 + sizeAt(i));
    result[i] = t * polynomial(t - 0.5f, 0.510791354, 0.687160694, 0.558943512, 0.145767487,
                               -0.172044605, -0.103624649, 0.0979925793, 0.053375618, -0.0758848828,
                               -0.0125113698, 0.0361237407);
  }
  for (int64_t i = 0; i < count; ++i) {
    // The square of `high` is exact, which matters since exp magnifies the error of its argument.
    float size = sizeAt(i), high = std::bit_cast<float>(std::bit_cast<uint32_t>(size) & 0xFFFFF000);
    math::detail::Exponential e(-high * high, (high - size) * (high + size));
    result[i] = (result[i] + result[i] * e.fraction) * e.power(32);
  }
  for (int64_t i = 0; i < count; ++i) {
    float tail = result[i] * 0x1p-32f;
    result[i] = x[i] > -1 && x[i] < 0.75f ? 1 - erfNearZero(x[i]) : x[i] < 0 ? 2 - tail : tail;
  }
}

struct SingleErfInv {
  [[gnu::always_inline]] float operator()(float x) const {
    float w = -math::log((1 - x) * (1 + x));
    float center = polynomial(w - 2.5f, 1.50140936, 0.246640278, -0.00417738847, -0.00125272523,
                              0.000218345887, -4.97306962e-06, -3.46309306e-06, 4.68266963e-07,
                              2.32647995e-08, -8.94141328e-09);
    float tail = polynomial(std::sqrt(w) - 3, 2.83297679, 1.00167509, 0.0094458209, -0.00763948628,
                            0.00568204909, -0.00358626702, 0.00149881633, -7.87915236e-05,
                            -0.000321171992, 0.000130970294);
    return x * (w < 5 ? center : std::abs(x) == 1 ? float(infinity) : tail);
  }
};

/// The formula of XLA and of CHLO's lowering, so that results agree with theirs. Its error grows
/// with the size of x, to about 32 units in the last place.
struct SingleCosh {
  [[gnu::always_inline]] float operator()(float x) const {
    constexpr float logHalf = -std::numbers::ln2_v<float>;
    return math::exp(x + logHalf) + math::exp(logHalf - x);
  }
};

/// Newton's method, on log erfc where erf is too flat.
double erfInv(double x) {
  double size = std::abs(x);
  if (!(size < 1))
    return size == 1 ? x * infinity : notANumber;
  double y = 0.9 * std::sqrt(-std::log1p(-size * size));
  for (int step = 0; step < 5; ++step) {
    double slope = 2 * std::numbers::inv_sqrtpi * std::exp(-y * y), tail = std::erfc(y);
    y += (size < 0.5 ? size - std::erf(y) : std::log(tail / (1 - size)) * tail) / slope;
  }
  return std::copysign(y, x);
}

/// B(2), B(4) and so on.
constexpr double bernoulli[] = {1. / 6,       -1. / 30, 1. / 42,      -1. / 30,     5. / 66,
                                -691. / 2730, 7. / 6,   -3617. / 510, 43867. / 798, -174611. / 330};

double digamma(double x) {
  if (x <= 0)
    return x == std::floor(x) ? notANumber
                              : digamma(1 - x) - pi / std::tan(pi * (x - std::round(x)));
  double sum = 0, power = 1;
  while (x < 10)
    sum += 1 / x++;
  for (int k = 1; k <= std::ssize(bernoulli); ++k)
    sum += bernoulli[k - 1] / (2 * k) * (power /= x * x);
  return std::log(x) - 0.5 / x - sum;
}

/// Hurwitz's function, by the Euler-Maclaurin formula.
double zeta(double x, double q) {
  if (!(x > 1))
    return x == 1 ? infinity : notANumber;
  if (q <= 0) {
    double fraction = q - std::floor(q);
    bool isEven = std::fmod(x, 2) == 0;
    if (x != std::floor(x) || fraction == 0)
      return isEven ? infinity : notANumber;
    double negativeTerms = zeta(x, std::ceil(q) - q) - zeta(x, 1 - q);
    return zeta(x, fraction) + (isEven ? negativeTerms : -negativeTerms);
  }
  double sum = 0;
  for (int k = 0; k < 16; ++k)
    sum += std::pow(q++, -x);
  sum += std::pow(q, 1 - x) / (x - 1) + std::pow(q, -x) / 2;
  double term = std::pow(q, -x - 1);
  for (int k = 1; k <= std::ssize(bernoulli) && term != 0; ++k) {
    term *= k == 1 ? x / 2 : (x + 2 * k - 3) * (x + 2 * k - 2) / (q * q * (2 * k - 1) * 2 * k);
    sum += bernoulli[k - 1] * term;
  }
  return sum;
}

double polygamma(double n, double x) {
  if (n < 0 || n != std::floor(n))
    return notANumber;
  if (n == 0)
    return digamma(x);
  return (std::fmod(n, 2) == 0 ? -1 : 1) * std::tgamma(n + 1) * zeta(n + 1, x);
}

/// By the power series, or else the asymptotic one.
double besselI1e(double x) {
  double size = std::abs(x), term = 1, sum = 1;
  bool isSmall = size < 25;
  for (int k = 1; std::abs(term) > 1e-17 * sum; ++k) {
    term *= isSmall ? x * x / (4 * k * (k + 1)) : (2 * k - 3) * (2 * k + 1) / (8 * k * size);
    sum += term;
  }
  return std::copysign(sum, x) *
         (isSmall ? size / 2 * std::exp(-size) : 1 / std::sqrt(2 * pi) / std::sqrt(size));
}

/// Unlike std::lgamma, this writes no global.
double logGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

/// The w for which asin(z) = atan2(z.real, w.real) + i copysign(w.imag, z.imag).
Complex asinAcosKernel(Complex z) {
  Complex below = std::sqrt(Complex(1 - z.real(), -z.imag())), above = std::sqrt(z + 1.0);
  return {below.real() * above.real() - below.imag() * above.imag(), std::abs(std::asin(z).imag())};
}

template <typename T, typename Function>
Loop widenedLoop() {
  if constexpr (std::floating_point<T> && std::invocable<Function, double>)
    return scalarLoop<T>([](T x) { return T(std::real(Function()(double(x)))); });
  else if constexpr (std::floating_point<T>)
    return scalarLoop<T>([](T x, T y) { return T(Function()(x, y)); });
  else if constexpr (ComplexNumber<T> && std::invocable<Function, Complex>)
    return scalarLoop<T>([](T x) { return T(Function()(Complex(x))); });
  else
    return nullptr;
}

/// The loop of a function of doubles, or of complex ones, on whichever types it takes.
template <typename Function>
Loop inDouble(ElementType type, Function) {
  return withComputeType(type, []<typename T>(T) { return widenedLoop<T, Function>(); });
}

template <typename Function>
Loop predicate(ElementType type, Function function) {
  if (type == ElementType::F32)
    return vectorLoop<float>(function);
  return type == ElementType::F64 ? scalarLoop<double>(function) : nullptr;
}

template <typename T>
Loop algebraicLoop(Special operation) {
  if constexpr (ComplexNumber<T>) {
    if (operation == Special::Conjugate)
      return scalarLoop<T>([](T z) { return std::conj(z); });
    if (operation == Special::Square)
      return scalarLoop<T>([](T z) {
        auto x = z.real(), y = z.imag();
        // This form neither cancels nor overflows early.
        return T(std::abs(x) == std::abs(y) && std::isfinite(x) ? 0 : (x - y) * (x + y),
                 2 * (x * y));
      });
  } else {
    if (operation == Special::Conjugate)
      return scalarLoop<T>([](T x) { return x; });
    if constexpr (std::floating_point<T>)
      if (operation == Special::Square)
        return fixedPowerLoop(2, sizeof(T) == 4 ? ElementType::F32 : ElementType::F64);
    if constexpr (std::unsigned_integral<T>)
      if (operation == Special::Square)
        return loopOn<T>([](T x) -> T { return x * x; });
    if constexpr (std::integral<T>)
      return scalarLoop<T>([](T a, T b, Parameter bits) {
        using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
        return T(Wide(a) * b >> bits.value);
      });
  }
  return nullptr;
}

} // namespace

Loop loopOf(Special operation, ElementType type) {
  bool isSingle = type == ElementType::F32;
  switch (operation) {
    using enum Special;
  case Acos:
    return inDouble(type, [](auto x) { return std::acos(x); });
  case Acosh:
    return inDouble(type, [](auto x) { return std::acosh(x); });
  case Asin:
    return inDouble(type, [](auto x) { return std::asin(x); });
  case Asinh:
    return inDouble(type, [](auto x) { return std::asinh(x); });
  case AsinAcosKernel:
    return inDouble(type, [](Complex z) { return asinAcosKernel(z); });
  case Atan:
    return inDouble(type, [](auto x) { return std::atan(x); });
  case Atanh:
    return inDouble(type, [](auto x) { return std::atanh(x); });
  case Cosh:
    return isSingle ? vectorLoop<float>(SingleCosh())
                    : inDouble(type, [](auto x) { return std::cosh(x); });
  case Sinh:
    return inDouble(type, [](auto x) { return std::sinh(x); });
  case Erf:
    return isSingle ? vectorLoop<float>(SingleErf())
                    : inDouble(type, [](double x) { return std::erf(x); });
  case Erfc:
    return isSingle ? vectorized<singleErfc>()
                    : inDouble(type, [](double x) { return std::erfc(x); });
  case ErfInv:
    return isSingle ? vectorLoop<float>(SingleErfInv())
                    : inDouble(type, [](double x) { return erfInv(x); });
  case Lgamma:
    return inDouble(type, [](double x) { return logGamma(x); });
  case Digamma:
    return inDouble(type, [](double x) { return digamma(x); });
  case Polygamma:
    return inDouble(type, [](double n, double x) { return polygamma(n, x); });
  case Zeta:
    return inDouble(type, [](double x, double q) { return zeta(x, q); });
  case BesselI1e:
    return inDouble(type, [](double x) { return besselI1e(x); });
  case IsInf:
    return predicate(type, [](std::floating_point auto x) { return uint8_t(std::isinf(x)); });
  case IsNegInf:
    return predicate(type, [](std::floating_point auto x) { return uint8_t(x == -infinity); });
  case IsPosInf:
    return predicate(type, [](std::floating_point auto x) { return uint8_t(x == infinity); });
  case Square:
    type = wrapping(type);
    [[fallthrough]];
  case Conjugate:
  case MultiplyHigh:
    return withComputeType(type, [&]<typename T>(T) { return algebraicLoop<T>(operation); });
  }
  return nullptr;
}

void nextAfter(ElementType type, const std::byte *values, const std::byte *targets, int64_t count,
               std::byte *out) {
  int width = byteWidth(type);
  uint64_t sign = uint64_t(1) << (bitWidth(type) - 1);
  for (int64_t at = 0; at < count * width; at += width) {
    double value = 0, target = 0;
    cast(type, values + at, ElementType::F64, &value, 1);
    cast(type, targets + at, ElementType::F64, &target, 1);
    // Apart from the sign, the bits of floats count up with their size.
    uint64_t bits = 0;
    std::memcpy(&bits, (value == target || std::isnan(target) ? targets : values) + at, width);
    if (value < target || value > target) {
      if (value == 0)
        bits = target < 0 ? sign | 1 : 1;
      else
        bits += (value < target) == (value > 0) ? 1 : -1;
      // Types with no negative zero use its bits for NaN.
      if (bits == sign && type != ElementType::F8E8M0FNU) {
        double zero = -0.0;
        cast(ElementType::F64, &zero, type, &bits, 1);
      }
    }
    std::memcpy(out + at, &bits, width);
  }
}

} // namespace hlokit
