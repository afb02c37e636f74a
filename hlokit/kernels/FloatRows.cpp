#include "hlokit/kernels/FloatRows.h"

#include "hlokit/kernels/Math.h"
#include "hlokit/kernels/Vectors.h"

#include <limits>

namespace hlokit {
namespace {

/// The sizes of its vectors are fixed, so that every processor rounds alike.
template <typename T, bool isProduct, bool squares = false>
void reduceRowsInLanes(void *__restrict out, const void *__restrict in, int64_t rows,
                       int64_t length, const void *initial) {
  auto combine = [](auto a, auto b)
                     __attribute__((always_inline)) { return isProduct ? a * b : a + b; };
  using Long = Vector<T, 16>;
  using Short = Vector<T, 4>;
  T start = initial ? *static_cast<const T *>(initial) : T(isProduct ? 1.0 : -0.0);
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte *x = static_cast<const std::byte *>(in) + row * length * sizeof(T);
    auto at = [x]<typename V>(V, int64_t i) __attribute__((always_inline)) {
      V value = loadUnaligned<V>(x + i * sizeof(T));
      return squares ? value * value : value;
    };
    T result = start;
    int64_t i = 0;
    if (length >= 32) {
      Long even = at(Long(), 0), odd = at(Long(), 16);
      for (i = 32; i + 32 <= length; i += 32) {
        even = combine(even, at(Long(), i));
        odd = combine(odd, at(Long(), i + 16));
      }
      for (; i + 16 <= length; i += 16)
        even = combine(even, at(Long(), i));
      Short sums = foldLanes<T, 16, 4>(combine(even, odd), combine);
      for (; i + 4 <= length; i += 4)
        sums = combine(sums, at(Short(), i));
      result = combine(start, foldLanes<T, 4, 1>(sums, combine)[0]);
    }
    for (; i < length; ++i)
      result = combine(result, at(T(), i));
    static_cast<T *>(out)[row] = result;
  }
}

void addSquaresTo(float *__restrict sums, const float *__restrict x, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    sums[i] += x[i] * x[i];
}

/// Floats as unsigned integers, from the least extreme infinity on. The NaNs that would come before
/// it wrap around, so that all NaNs are beyond all numbers.
template <typename T, bool isMaximum>
struct Extremeness {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  static constexpr Bits sign = Bits(1) << (8 * sizeof(T) - 1);
  static constexpr Bits infinity = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());

  /// Makes the bits of floats ascend as signed integers, and undoes itself.
  template <typename V>
  [[gnu::always_inline]] static V ordered(V bits) {
    return bits >= sign ? bits ^ (sign - 1) : bits;
  }
  template <typename V>
  [[gnu::always_inline]] static V of(V bits) {
    return isMaximum ? ordered(bits) - ~infinity : infinity - ordered(bits);
  }
  [[gnu::always_inline]] static T number(Bits key) {
    return std::bit_cast<T>(ordered<Bits>(isMaximum ? key + ~infinity : infinity - key));
  }
};

/// As one of integers, an extreme may be found in any order, and the last vector may overlap the
/// one before.
template <typename Isa, typename T, Reducer reducer>
[[gnu::always_inline]] inline void reduceRowsToExtremes(void *out, const void *in, int64_t rows,
                                                        int64_t length, const void *initial) {
  using Keys = Extremeness<T, reducer == Reducer::Maximum>;
  using Bits = typename Keys::Bits;
  constexpr int width = Isa::bytes / sizeof(T);
  using V = Vector<Bits, width>;
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte *x = static_cast<const std::byte *>(in) + row * length * sizeof(T);
    Bits key = 0;
    if (length < width) {
      for (int64_t i = 0; i < length; ++i)
        key = std::max(key, Keys::of(loadUnaligned<Bits>(x + i * sizeof(T))));
    } else {
      V keys = Keys::of(loadUnaligned<V>(x + (length - width) * sizeof(T)));
#pragma GCC unroll 2
      for (int64_t i = 0; i < length - width; i += width) {
        V next = Keys::of(loadUnaligned<V>(x + i * sizeof(T)));
        keys = next > keys ? next : keys;
      }
      key = foldLanes<Bits, width, 1>(
          keys, [](auto a, auto b) __attribute__((always_inline)) { return a > b ? a : b; })[0];
    }
    T result = Keys::number(key);
    static_cast<T *>(out)[row] = math::extremum<T, reducer == Reducer::Maximum>(
        initial ? *static_cast<const T *>(initial) : result, result);
  }
}

} // namespace

template <typename T>
RowLoop floatRowLoop(Reducer reducer) {
  if (reducer == Reducer::Add)
    return vectorized<reduceRowsInLanes<T, false>>();
  if (reducer == Reducer::Multiply)
    return vectorized<reduceRowsInLanes<T, true>>();
  return withVectors([&]<typename Isa>(Isa) -> RowLoop {
    if (reducer == Reducer::Maximum)
      return Isa::template run<reduceRowsToExtremes<Isa, T, Reducer::Maximum>>;
    return Isa::template run<reduceRowsToExtremes<Isa, T, Reducer::Minimum>>;
  });
}

template RowLoop floatRowLoop<float>(Reducer);
template RowLoop floatRowLoop<double>(Reducer);

RowLoop sumOfSquaresLoop() { return vectorized<reduceRowsInLanes<float, false, true>>(); }

void addSquares(float *sums, const float *x, int64_t count) {
  vectorized<addSquaresTo>()(sums, x, count);
}

} // namespace hlokit
