#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Scalars.h"

#include <bit>
#include <cstring>
#include <limits>

namespace hlokit {
namespace {

// Integer division never traps: as in XLA, x / 0 has all bits set and x % 0 is x.
template <typename T>
T divide(T a, T b) {
  if constexpr (std::integral<T>) {
    if (b == 0)
      return T(-1);
    if (std::signed_integral<T> && b == T(-1))
      return -std::make_unsigned_t<T>(a);
  }
  return a / b;
}

/// Doubles divide 32 bits exactly, and unlike integers they do so in vectors.
template <typename T>
[[gnu::always_inline]] inline uint32_t divideAsDoubles(T a, T b) {
  bool negates = std::signed_integral<T> && b == T(-1);
  T quotient = T(double(a) / double(b == 0 || negates ? 1 : b));
  return b == 0 ? -1 : negates ? -uint32_t(a) : quotient;
}

template <typename T>
T remainder(T a, T b) {
  if constexpr (std::floating_point<T>)
    return std::fmod(a, b);
  else
    return b == 0 ? a : std::signed_integral<T> && b == T(-1) ? 0 : a % b;
}

template <typename T>
[[gnu::always_inline]] inline auto magnitude(T x) {
  if constexpr (std::integral<T>)
    return T(x < 0 ? -std::make_unsigned_t<T>(x) : x);
  else
    return std::abs(x);
}

/// The squares cannot overflow in double precision. An infinite part wins over a NaN, as in
/// `hypot`.
void complexMagnitudes(void *__restrict out, const void *__restrict numbers, const void *,
                       const void *, int64_t count, int64_t) {
  auto *parts = static_cast<const float *>(numbers);
  for (int64_t i = 0; i < count; ++i) {
    double re = parts[2 * i], im = parts[2 * i + 1];
    float root = std::sqrt(re * re + im * im);
    static_cast<float *>(out)[i] = std::isinf(re) || std::isinf(im) ? INFINITY : root;
  }
}

template <typename T>
[[gnu::always_inline]] inline T sign(T x) {
  if constexpr (ComplexNumber<T>) {
    auto nan = std::numeric_limits<typename T::value_type>::quiet_NaN();
    return std::isunordered(x.real(), x.imag()) ? T(nan, nan) : x == T() ? x : x / std::abs(x);
  } else {
    return x > 0 ? T(1) : x < 0 ? T(-1) : x;
  }
}

template <typename T>
Loop arithmeticLoop(Arithmetic operation) {
  using enum Arithmetic;
  if constexpr (!std::signed_integral<T>) {
    if (operation == Subtract)
      return loopOn<T>([](T a, T b) { return a - b; });
    if (operation == Negate)
      return loopOn<T>([](T x) { return -x; });
  }
  if constexpr (std::integral<T> && sizeof(T) == 4) {
    if (operation == Divide)
      return vectorLoop<T>([](T a, T b) { return divideAsDoubles(a, b); });
    if (operation == Remainder)
      return vectorLoop<T>([](T a, T b) { return a - divideAsDoubles(a, b) * b; });
  } else if constexpr (std::floating_point<T>) {
    if (operation == Divide)
      return vectorLoop<T>([](T a, T b) { return a / b; });
    if (operation == Complex)
      return scalarLoop<T>([](T a, T b) { return std::complex<T>(a, b); });
  } else if (operation == Divide) {
    return scalarLoop<T>([](T a, T b) { return divide(a, b); });
  }
  if constexpr (!std::integral<T>) {
    if (operation == Real)
      return scalarLoop<T>([](T x) { return std::real(x); });
    if (operation == Imag)
      return scalarLoop<T>([](T x) { return std::imag(x); });
  }
  if constexpr (!ComplexNumber<T>)
    if (operation == Remainder)
      return scalarLoop<T>([](T a, T b) { return remainder(a, b); });
  if constexpr (std::same_as<T, std::complex<float>>)
    if (operation == Abs)
      return vectorized<complexMagnitudes>();
  if constexpr (!std::unsigned_integral<T>) {
    if (operation == Abs)
      return loopOn<T>([](T x) { return magnitude(x); });
    if (operation == Sign)
      return loopOn<T>([](T x) { return sign(x); });
  }
  return nullptr;
}

/// The bits of a value that was widened from `width` bits, without any extension of its sign.
template <typename T>
[[gnu::always_inline]] inline T lowBits(T x, Parameter width) {
  return x & (T(-1) >> (8 * sizeof(T) - width.value));
}

template <typename T>
Loop bitwiseLoop(Bitwise operation) {
  constexpr int bits = 8 * sizeof(T);
  switch (operation) {
  case Bitwise::Not:
    return loopOn<T>([](T x) { return ~x; });
  case Bitwise::ShiftLeft:
    return loopOn<T>([](T x, T by) { return by < bits ? x << by : 0; });
  case Bitwise::ShiftRightLogical:
    return loopOn<T>(
        [](T x, T by, Parameter width) { return by < bits ? lowBits(x, width) >> by : 0; });
  case Bitwise::ShiftRightArithmetic:
    return loopOn<T>([](T x, T by, Parameter width) {
      int unused = bits - width.value;
      return std::make_signed_t<T>(x << unused) >> unused >> std::min<T>(by, bits - 1);
    });
  case Bitwise::Clz:
    return scalarLoop<T>(
        [](T x, Parameter width) { return T(width.value - std::bit_width(lowBits(x, width))); });
  case Bitwise::Popcount:
    return scalarLoop<T>([](T x, Parameter width) { return T(std::popcount(lowBits(x, width))); });
  }
  return nullptr;
}

template <typename T>
Loop roundingLoop(Rounding operation) {
  switch (operation) {
  case Rounding::Floor:
    return vectorLoop<T>([](T x) { return std::floor(x); });
  case Rounding::Ceil:
    return vectorLoop<T>([](T x) { return std::ceil(x); });
  case Rounding::NearestEven:
    return vectorLoop<T>([](T x) { return std::nearbyint(x); });
  case Rounding::NearestAway:
    return vectorLoop<T>([](T x) { return std::round(x); });
  case Rounding::IsFinite:
    return vectorLoop<T>([](T x) -> uint8_t { return std::isfinite(x); });
  }
  return nullptr;
}

template <typename T>
void select(void *__restrict out, const void *__restrict onTrue, const void *__restrict onFalse,
            const void *__restrict condition, int64_t count, int64_t) {
  for (int64_t i = 0; i < count; ++i) {
    T a = static_cast<const T *>(onTrue)[i], b = static_cast<const T *>(onFalse)[i];
    static_cast<T *>(out)[i] = static_cast<const uint8_t *>(condition)[i] ? a : b;
  }
}

template <typename T>
void copyElements(void *out, const void *a, const void *, const void *, int64_t count, int64_t) {
  std::memcpy(out, a, count * sizeof(T));
}

template <typename T>
void fillElements(void *out, const void *a, const void *, const void *, int64_t count, int64_t) {
  T value = *static_cast<const T *>(a);
  for (int64_t i = 0; i < count; ++i)
    static_cast<T *>(out)[i] = value;
}

template <typename T>
Loop totalOrderLoopOn() {
  return vectorLoop<T>(
      [](T bits) { return bits < 0 ? bits ^ std::numeric_limits<T>::max() : bits; });
}

template <typename Float, typename Bits>
Loop weakOrderLoopOn() {
  return scalarLoop<Float>([](Float x) {
    auto size = std::bit_cast<Bits>(std::abs(x));
    return std::isnan(x) ? std::numeric_limits<Bits>::max() : x < 0 ? -size : size;
  });
}

/// `a * b + c` as the neighbouring float whose last bit is set, unless a float holds it exactly.
/// Such a value is never halfway between two of a narrower type, so a second rounding does no harm.
float fmaRoundedToOdd(float a, float b, float c) {
  double product = double(a) * b, sum = product + c;
  double ofC = sum - product, lost = (product - (sum - ofC)) + (c - ofC);
  auto nearest = float(sum);
  double excess = (sum - nearest) + lost;
  if (!std::isfinite(nearest) || excess == 0 || std::bit_cast<uint32_t>(nearest) & 1)
    return nearest;
  constexpr float infinity = std::numeric_limits<float>::infinity();
  return std::nextafter(nearest, excess > 0 ? infinity : -infinity);
}

template <typename Float, typename Bits>
Float reducePrecision(Float x, Parameter format) {
  constexpr int ownMantissa = std::numeric_limits<Float>::digits - 1;
  constexpr int ownBias = std::numeric_limits<Float>::max_exponent - 1;
  int64_t exponentBits = format.value >> 32, mantissaBits = uint32_t(format.value);
  if (std::isnan(x))
    return x;
  Bits bits = std::bit_cast<Bits>(std::abs(x));
  if (mantissaBits < ownMantissa) {
    int dropped = ownMantissa - mantissaBits;
    bits = (bits + (Bits(1) << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
  }
  Float result = std::bit_cast<Float>(bits);
  if (exponentBits < 8 * int(sizeof(Float)) - 1 - ownMantissa) {
    int bias = (1 << (exponentBits - 1)) - 1, exponent = int(bits >> ownMantissa) - ownBias;
    result = exponent > bias     ? std::numeric_limits<Float>::infinity()
             : exponent <= -bias ? 0
                                 : result;
  }
  return std::copysign(result, x);
}

} // namespace

Loop loopOf(Arithmetic operation, ElementType type) {
  if (operation == Arithmetic::Subtract || operation == Arithmetic::Negate)
    type = wrapping(type);
  return withComputeType(type, [&]<typename T>(T) -> Loop {
    if constexpr (Boolean<T>)
      return nullptr;
    else
      return arithmeticLoop<T>(operation);
  });
}

Loop loopOf(Bitwise operation, ElementType type) {
  if (type == ElementType::Bool && operation == Bitwise::Not)
    return vectorLoop<uint8_t>([](uint8_t x) -> uint8_t { return !x; });
  if (!isInteger(type))
    return nullptr;
  return bitWidth(type) == 64 ? bitwiseLoop<uint64_t>(operation) : bitwiseLoop<uint32_t>(operation);
}

Loop loopOf(Rounding operation, ElementType type) {
  if (!isFloat(type))
    return nullptr;
  return type == ElementType::F64 ? roundingLoop<double>(operation)
                                  : roundingLoop<float>(operation);
}

Loop loopOf(Comparison operation, ElementType type) {
  return withComputeType(type, [&]<typename T>(T) {
    switch (operation) {
    case Comparison::Equal:
      return loopOn<T>([](T a, T b) -> uint8_t { return a == b; });
    case Comparison::NotEqual:
      return loopOn<T>([](T a, T b) -> uint8_t { return a != b; });
    case Comparison::Less:
      return loopOn<T>([](T a, T b) -> uint8_t { return isLess(a, b); });
    default:
      return loopOn<T>([](T a, T b) -> uint8_t { return isLess(a, b) || a == b; });
    }
  });
}

Loop fmaLoop(ElementType type) {
  if (type == ElementType::F64)
    return vectorLoop<double>([](double a, double b, double c) { return std::fma(a, b, c); });
  if (type == ElementType::F32)
    return vectorLoop<float>([](float a, float b, float c) { return std::fma(a, b, c); });
  return scalarLoop<float>([](float a, float b, float c) { return fmaRoundedToOdd(a, b, c); });
}

Loop selectLoop(ElementType type) {
  return withBitsOf(type, []<typename T>(T) { return vectorized<select<T>>(); });
}

Loop copyLoop(ElementType type) {
  return withBitsOf(type, []<typename T>(T) -> Loop { return copyElements<T>; });
}

Loop fillLoop(ElementType type) {
  return withBitsOf(type, []<typename T>(T) { return vectorized<fillElements<T>>(); });
}

Loop totalOrderLoop(ElementType type) {
  return type == ElementType::F64 ? totalOrderLoopOn<int64_t>() : totalOrderLoopOn<int32_t>();
}

Loop weakOrderLoop(ElementType type) {
  return type == ElementType::F64 ? weakOrderLoopOn<double, int64_t>()
                                  : weakOrderLoopOn<float, int32_t>();
}

Loop reducePrecisionLoop(ElementType type) {
  if (type == ElementType::F64)
    return scalarLoop<double>(
        [](double x, Parameter format) { return reducePrecision<double, uint64_t>(x, format); });
  return scalarLoop<float>(
      [](float x, Parameter format) { return reducePrecision<float, uint32_t>(x, format); });
}

} // namespace hlokit
