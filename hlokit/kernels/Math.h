#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// Single-precision functions without branches or calls, so that loops over them vectorise. Each is
// within 2 units in the last place, and treats NaN, infinities, zeros and subnormals as libm does.

namespace hlokit::math {

/// The coefficients go from the constant term up. `x` is a double, a float or a vector of floats.
template <typename T, typename... Higher>
[[gnu::always_inline]] inline T polynomial(T x, double constant, Higher... higher) {
  using Number = std::conditional_t<std::floating_point<T>, T, float>;
  if constexpr (sizeof...(higher) == 0)
    return T() + Number(constant);
  else
    return polynomial(x, higher...) * x + Number(constant);
}

namespace detail {

constexpr float infinity = std::numeric_limits<float>::infinity();

// The high part is short enough that its product with any exponent is exact.
constexpr float ln2High = 0.693359375f, ln2Low = -2.12194440e-4f;

[[gnu::always_inline]] inline float powerOfTwo(int32_t exponent) {
  return std::bit_cast<float>(uint32_t(exponent + 127) << 23);
}

/// e^x as 2^whole * (1 + fraction), for a float or a vector of them.
template <typename T>
struct Exponential {
  [[gnu::always_inline]] explicit Exponential(const T &x) {
    choosePower(x);
    expand(x - whole * ln2High - whole * ln2Low);
  }
  /// For an exponent that is the sum of two floats.
  [[gnu::always_inline]] Exponential(const T &high, const T &low) {
    choosePower(high + low);
    expand(high - whole * ln2High + (low - whole * ln2Low));
  }

  [[gnu::always_inline]] int32_t exponent() const {
    return (std::bit_cast<int32_t>(shifted) << 16 >> 16) - bias;
  }
  /// 2^(whole + offset), which has to be a normal number.
  [[gnu::always_inline]] float power(uint32_t offset = 0) const {
    return std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + offset) << 23);
  }

  T shifted, whole, fraction;

private:
  static constexpr int32_t bias = 127;

  [[gnu::always_inline]] void choosePower(const T &x) {
    constexpr float rounder = 0x1.8p23f + bias;
    shifted = x * 1.44269504f + rounder;
    whole = shifted - rounder;
  }
  [[gnu::always_inline]] void expand(const T &r) {
    fraction = r + r * r * polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040);
  }
};

/// The logarithm of `x / 2^lessPowers`, for an `x` that is positive, normal and finite.
[[gnu::always_inline]] inline float scaledLog(float x, int32_t lessPowers) {
  auto bits = std::bit_cast<uint32_t>(x);
  // Splits x into 2^n * (1 + f), with 1 + f between the square roots of 1/2 and 2.
  int32_t exponent = int32_t(bits - 0x3F3504F3) >> 23;
  float f = std::bit_cast<float>(bits - (uint32_t(exponent) << 23)) - 1;
  auto n = float(exponent - lessPowers);
  float s = f / (2 + f), z = s * s, halfSquare = 0.5f * f * f;
  float tail = s * (halfSquare + z * polynomial(z, 2. / 3, 2. / 5, 2. / 7, 2. / 9));
  return tail + n * ln2Low - halfSquare + f + n * ln2High;
}

} // namespace detail

/// Beyond these, e^x is 0 or infinity.
constexpr float expVanishes = -104, expOverflows = 89;

[[gnu::always_inline]] inline float exp(float x) {
  // Masked logits are common, and underflow is slow on some processors.
  bool vanishes = x < expVanishes;
  detail::Exponential e(vanishes ? 0 : x > expOverflows ? expOverflows : x);
  int32_t half = e.exponent() >> 1;
  float result =
      (1 + e.fraction) * detail::powerOfTwo(half) * detail::powerOfTwo(e.exponent() - half);
  return vanishes ? 0 : result;
}

/// Up to this size of x, `ordinaryExp` gives the same bits as `exp` in half the time.
constexpr float ordinaryExponent = 86;

[[gnu::always_inline]] inline float ordinaryExp(float x) {
  detail::Exponential e(x);
  return (1 + e.fraction) * e.power();
}

[[gnu::always_inline]] inline float expm1(float x) {
  detail::Exponential e(x < -20 ? -20 : x > expOverflows ? expOverflows : x);
  int32_t first = e.exponent() < 64 ? e.exponent() : 64;
  float scale = detail::powerOfTwo(first);
  float result = (scale * e.fraction + (scale - 1)) * detail::powerOfTwo(e.exponent() - first);
  return x == 0 ? x : result;
}

[[gnu::always_inline]] inline float log(float x) {
  bool isSubnormal = x < std::numeric_limits<float>::min();
  float result = detail::scaledLog(isSubnormal ? x * 0x1p23f : x, isSubnormal ? 23 : 0);
  result = x < detail::infinity ? result : x;
  result = x == 0 ? -detail::infinity : result;
  return x < 0 ? std::numeric_limits<float>::quiet_NaN() : result;
}

[[gnu::always_inline]] inline float log1p(float x) {
  float sum = 1 + x;
  float correction = sum > 0 && sum < 0x1p24f ? (x - (sum - 1)) / sum : 0;
  return sum == 1 ? x : log(sum) + correction;
}

template <auto exponential = exp>
[[gnu::always_inline]] inline float logistic(float x) {
  float e = exponential(-std::abs(x));
  return (x < 0 ? e : 1) / (1 + e);
}

[[gnu::always_inline]] inline float tanh(float x) {
  float size = std::abs(x);
  detail::Exponential e(size > 10 ? 20 : 2 * size);
  float lessOne = e.power() * e.fraction + (e.power() - 1);
  return std::copysign(lessOne / (lessOne + 2), x);
}

/// As IEEE 754 has them: NaN wins, and -0 is less than +0.
template <std::floating_point T, bool isMaximum>
[[gnu::always_inline]] inline T extremum(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  // The two orders differ only for zeros and NaN, whose bits then combine to the answer.
  auto first = std::bit_cast<Bits>((isMaximum ? a > b : a < b) ? a : b);
  auto second = std::bit_cast<Bits>((isMaximum ? b > a : b < a) ? b : a);
  T ordered = std::bit_cast<T>(isMaximum ? first & second : first | second);
  return std::isunordered(a, b) ? a + b : ordered;
}

} // namespace hlokit::math
