#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Math.h"
#include "hlokit/kernels/Vectors.h"

#include <numbers>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace hlokit {
namespace {

using enum Transcendental;
using math::polynomial;

/// Adding it to a double leaves the nearest integer in the low bits.
constexpr double rounder = 0x1.8p52;

/// Sine, cosine and tangent of floats, worked out in doubles.
template <Transcendental operation>
struct Trigonometric {
  [[gnu::always_inline]] static bool isOrdinary(float x, float) {
    return std::abs(x) < 1e6f && x != 0;
  }

  [[gnu::always_inline]] static float ordinary(float x, float) {
    // The first part of pi/2 has 33 bits, so that its product with n is exact.
    constexpr double high = 0x1.921fb544p0, low = 0x1.0b4611a626331p-34;
    double shifted = x * (2 / std::numbers::pi) + rounder, n = shifted - rounder;
    uint64_t quadrant = std::bit_cast<uint64_t>(shifted) + (operation == Cosine);
    double r = x - n * high - n * low, z = r * r;
    double sine = r * polynomial(z, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880);
    double cosine = polynomial(z, 1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800);
    if (operation == Tan)
      return (quadrant & 1 ? -cosine : sine) / (quadrant & 1 ? sine : cosine);
    double result = quadrant & 1 ? cosine : sine;
    return quadrant & 2 ? -result : result;
  }

  static float exact(float x, float) {
    return operation == Sine ? std::sin(x) : operation == Cosine ? std::cos(x) : std::tan(x);
  }
};

/// For a positive and finite `x`. It is exact for powers of two.
[[gnu::always_inline]] inline double binaryLogarithm(float x) {
  uint64_t bits = std::bit_cast<uint64_t>(double(x));
  int32_t exponent = int32_t((bits >> 32) - 0x3FE6A09E) >> 20;
  double mantissa = std::bit_cast<double>(bits - (uint64_t(exponent) << 52));
  double s = (mantissa - 1) / (mantissa + 1);
  double log = s * polynomial(s * s, 2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13);
  return exponent + log * std::numbers::log2e;
}

/// It is exact for whole numbers.
[[gnu::always_inline]] inline float twoToThe(double x) {
  x = x > 200 ? 200 : x < -200 ? -200 : x;
  double shifted = x + rounder, r = (x - (shifted - rounder)) * std::numbers::ln2;
  double fraction = polynomial(r, 1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040,
                               1. / 40320, 1. / 362880);
  return fraction * std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52);
}

struct FloatLog2 {
  [[gnu::always_inline]] static bool isOrdinary(float x, float) {
    return std::isfinite(x) && x > 0;
  }
  [[gnu::always_inline]] static float ordinary(float x, float) { return binaryLogarithm(x); }
  static float exact(float x, float) { return std::log2(x); }
};

struct FloatPower {
  [[gnu::always_inline]] static bool isOrdinary(float x, float y) {
    return std::isfinite(x) && x != 0 && std::abs(y) < 0x1p22f;
  }

  [[gnu::always_inline]] static float ordinary(float x, float y) {
    float size = twoToThe(y * binaryLogarithm(std::abs(x)));
    float whole = y + 0x1.8p23f;
    float ofNegative = std::bit_cast<uint32_t>(whole) & 1 ? -size : size;
    ofNegative = whole - 0x1.8p23f == y ? ofNegative : std::numeric_limits<float>::quiet_NaN();
    return x < 0 ? ofNegative : size;
  }

  static float exact(float x, float y) { return std::pow(x, y); }
};

/// Takes every input for an ordinary one in a vector loop, then redoes the others with libm.
template <typename Function>
void repairingLoop(void *__restrict out, const void *__restrict a, const void *__restrict b,
                   const void *, int64_t count, int64_t) {
  auto *result = static_cast<float *>(out);
  const auto *x = static_cast<const float *>(a);
  const auto *y = std::same_as<Function, FloatPower> ? static_cast<const float *>(b) : x;
  int32_t unusual = 0;
  for (int64_t i = 0; i < count; ++i) {
    result[i] = Function::ordinary(x[i], y[i]);
    unusual |= !Function::isOrdinary(x[i], y[i]);
  }
  for (int64_t i = 0; unusual && i < count; ++i)
    if (!Function::isOrdinary(x[i], y[i]))
      result[i] = Function::exact(x[i], y[i]);
}

/// For a function that is one long chain of arithmetic. The processor overlaps the chains of
/// several vectors only if their instructions are mixed.
template <auto function>
[[gnu::always_inline]] inline void interleavedLoop(void *__restrict out, const void *__restrict a,
                                                   const void *, const void *, int64_t count,
                                                   int64_t) {
#ifdef __clang__
#pragma clang loop interleave_count(4)
#endif
  for (int64_t i = 0; i < count; ++i)
    static_cast<float *>(out)[i] = function(static_cast<const float *>(a)[i]);
}

/// Uses `quick`, which gives the same bits as `general` where `isOrdinary` holds, until it meets an
/// input for which that does not.
template <auto isOrdinary, auto quick, auto general>
void hopefulLoop(void *out, const void *a, const void *, const void *, int64_t count, int64_t) {
  auto *result = static_cast<float *>(out);
  const auto *x = static_cast<const float *>(a);
  for (int64_t run = 0; count > 0; result += run, x += run, count -= run) {
    run = std::min<int64_t>(count, 256);
    int32_t ordinary = -1;
    for (int64_t i = 0; i < run; ++i)
      ordinary &= -int32_t(isOrdinary(x[i]));
    if (!ordinary)
      return interleavedLoop<general>(result, x, nullptr, nullptr, count, 0);
    interleavedLoop<quick>(result, x, nullptr, nullptr, run, 0);
  }
}

[[gnu::always_inline]] inline bool isOrdinaryExponent(float x) {
  return std::abs(x) <= math::ordinaryExponent;
}

/// Their bits are one range, from those of the smallest up to those of infinity.
[[gnu::always_inline]] inline bool isPositiveNormal(float x) {
  return std::bit_cast<uint32_t>(x) - 0x00800000 < 0x7f000000;
}

[[gnu::always_inline]] inline float ordinaryLog(float x) { return math::detail::scaledLog(x, 0); }

#ifdef __x86_64__
/// `math::exp` in half the instructions, since one of them scales by any power of two.
[[gnu::target(HLOKIT_AVX512)]] void expWithScaling(void *out, const void *a, const void *,
                                                   const void *, int64_t count, int64_t) {
  using V = Vector<float, 16>;
  for (int64_t i = 0; i < count; i += 16) {
    __mmask16 inside = count - i < 16 ? (1U << (count - i)) - 1 : 0xFFFF;
    V x = _mm512_maskz_loadu_ps(inside, static_cast<const float *>(a) + i);
    __mmask16 remains = _mm512_cmp_ps_mask(x, _mm512_set1_ps(math::expVanishes), _CMP_NLT_UQ);
    math::detail::Exponential e(
        V(_mm512_maskz_min_ps(remains, _mm512_set1_ps(math::expOverflows), x)));
    _mm512_mask_storeu_ps(static_cast<float *>(out) + i, inside,
                          _mm512_maskz_scalef_ps(remains, 1 + e.fraction, e.whole));
  }
}
#endif

Loop floatLoop(Transcendental operation) {
  switch (operation) {
  case Sqrt:
    return vectorLoop<float>([](float x) { return std::sqrt(x); });
  case Rsqrt:
    return vectorLoop<float>([](float x) { return 1 / std::sqrt(x); });
  case Cbrt:
    return scalarLoop<float>([](float x) { return float(std::cbrt(double(x))); });
  case Exp:
#ifdef __x86_64__
    if (instructionSet() == InstructionSet::Avx512)
      return expWithScaling;
#endif
    return vectorized<hopefulLoop<isOrdinaryExponent, math::ordinaryExp, math::exp>>();
  case Exp2:
    return vectorLoop<float>([](float x) __attribute__((always_inline)) { return twoToThe(x); });
  case Expm1:
    return vectorLoop<float>([](float x) __attribute__((always_inline)) { return math::expm1(x); });
  case Log:
    return vectorized<hopefulLoop<isPositiveNormal, ordinaryLog, math::log>>();
  case Log2:
    return vectorized<repairingLoop<FloatLog2>>();
  case Log1p:
    return vectorLoop<float>([](float x) __attribute__((always_inline)) { return math::log1p(x); });
  case Logistic:
    return vectorized<
        hopefulLoop<isOrdinaryExponent, math::logistic<math::ordinaryExp>, math::logistic<>>>();
  case Tanh:
    return vectorized<interleavedLoop<math::tanh>>();
  case Sine:
    return vectorized<repairingLoop<Trigonometric<Sine>>>();
  case Cosine:
    return vectorized<repairingLoop<Trigonometric<Cosine>>>();
  case Tan:
    return vectorized<repairingLoop<Trigonometric<Tan>>>();
  case Atan2:
    return scalarLoop<float>([](float y, float x) { return std::atan2(y, x); });
  case Power:
    return vectorized<repairingLoop<FloatPower>>();
  }
  return nullptr;
}

using Complex = std::complex<double>;
using std::atan2, std::cbrt, std::exp2, std::expm1, std::log1p, std::log2;

Complex exp2(Complex z) {
  double size = std::exp2(z.real()), angle = z.imag() * std::numbers::ln2;
  return {size * std::cos(angle), angle == 0 ? angle : size * std::sin(angle)};
}

Complex log2(Complex z) { return std::log(z) / std::numbers::ln2; }

Complex cbrt(Complex z) {
  double size = std::cbrt(std::abs(z)), angle = std::arg(z) / 3;
  return {size * std::cos(angle), size * std::sin(angle)};
}

Complex expm1(Complex z) {
  if (z.imag() == 0)
    return {std::expm1(z.real()), z.imag()};
  if (std::abs(z.real()) > 1)
    return std::exp(z) - 1.0;
  double halfSine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * halfSine * halfSine,
          std::exp(z.real()) * std::sin(z.imag())};
}

Complex log1p(Complex z) {
  double x = z.real(), y = z.imag();
  if (std::abs(x) < 0.5 && std::abs(y) < 1)
    return {std::log1p(std::fma(y, y, 2 * x) + x * x) / 2, std::atan2(y, 1 + x)};
  return std::log(Complex(1 + x, y));
}

Complex atan2(Complex y, Complex x) {
  constexpr Complex i(0, 1);
  return -i * std::log((x + i * y) / std::sqrt(x * x + y * y));
}

template <typename T>
T power(T x, T y) {
  return y == T(0) ? T(1) : std::pow(x, y);
}

/// For `double` and complex numbers, all in double precision.
template <typename T>
Loop preciseLoop(Transcendental operation) {
  using Wide = std::conditional_t<ComplexNumber<T>, Complex, double>;
  switch (operation) {
  case Sqrt:
    return scalarLoop<T>([](Wide x) { return T(std::sqrt(x)); });
  case Rsqrt:
    return scalarLoop<T>([](Wide x) { return T(1.0 / std::sqrt(x)); });
  case Cbrt:
    return scalarLoop<T>([](Wide x) { return T(cbrt(x)); });
  case Exp:
    return scalarLoop<T>([](Wide x) { return T(std::exp(x)); });
  case Exp2:
    return scalarLoop<T>([](Wide x) { return T(exp2(x)); });
  case Expm1:
    return scalarLoop<T>([](Wide x) { return T(expm1(x)); });
  case Log:
    return scalarLoop<T>([](Wide x) { return T(std::log(x)); });
  case Log2:
    return scalarLoop<T>([](Wide x) { return T(log2(x)); });
  case Log1p:
    return scalarLoop<T>([](Wide x) { return T(log1p(x)); });
  case Logistic:
    return scalarLoop<T>([](Wide x) { return T(1.0 / (1.0 + std::exp(-x))); });
  case Tanh:
    return scalarLoop<T>([](Wide x) { return T(std::tanh(x)); });
  case Sine:
    return scalarLoop<T>([](Wide x) { return T(std::sin(x)); });
  case Cosine:
    return scalarLoop<T>([](Wide x) { return T(std::cos(x)); });
  case Tan:
    return scalarLoop<T>([](Wide x) { return T(std::tan(x)); });
  case Atan2:
    return scalarLoop<T>([](Wide y, Wide x) { return T(atan2(y, x)); });
  case Power:
    return scalarLoop<T>([](Wide x, Wide y) { return T(power(x, y)); });
  }
  return nullptr;
}

template <typename T>
T integerPower(T base, T exponent) {
  if (exponent < 0)
    return base == 1 || base == T(-1) ? (exponent % 2 ? base : 1) : 0;
  std::make_unsigned_t<T> result = 1, factor = base;
  for (; exponent; exponent >>= 1, factor *= factor)
    if (exponent & 1)
      result *= factor;
  return result;
}

template <typename T>
Loop fixedPowerLoopOn(double exponent) {
  if (exponent == 2)
    return vectorLoop<T>([](T x) { return x * x; });
  return exponent == 3 ? vectorLoop<T>([](T x) { return x * x * x; }) : nullptr;
}

} // namespace

Loop fixedPowerLoop(double exponent, ElementType type) {
  return type == ElementType::F64 ? fixedPowerLoopOn<double>(exponent)
                                  : fixedPowerLoopOn<float>(exponent);
}

Loop loopOf(Transcendental operation, ElementType type) {
  return withComputeType(type, [&]<typename T>(T) -> Loop {
    if constexpr (std::same_as<T, float>)
      return floatLoop(operation);
    else if constexpr (!std::integral<T>)
      return preciseLoop<T>(operation);
    else
      return operation == Power ? scalarLoop<T>([](T x, T y) { return integerPower(x, y); })
                                : nullptr;
  });
}

} // namespace hlokit
