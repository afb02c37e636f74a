#include "hlokit/kernels/Reducer.h"

#include "hlokit/kernels/Math.h"
#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Scalars.h"
#include "hlokit/kernels/Vectors.h"

#include <cstring>
#include <limits>
#include <vector>

namespace hlokit {
namespace {

template <Reducer reducer, typename T>
struct Combine {
  [[gnu::always_inline]] T operator()(T a, T b) const {
    using enum Reducer;
    if constexpr (reducer == Add)
      return a + b;
    else if constexpr (reducer == Multiply && ComplexNumber<T>)
      return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
    else if constexpr (reducer == Multiply)
      return a * b;
    else if constexpr (reducer == And)
      return a & b;
    else if constexpr (reducer == Or)
      return a | b;
    else if constexpr (reducer == Xor)
      return a ^ b;
    else if constexpr (std::floating_point<T>)
      return math::extremum<T, reducer == Maximum>(a, b);
    else
      return isLess(a, b) == (reducer == Maximum) ? b : a;
  }
};

constexpr int lanes = 32;

template <typename T, typename Function>
void reduceRows(void *__restrict out, const void *__restrict in, int64_t rows, int64_t length,
                const void *initial) {
  Function combine;
  for (int64_t row = 0; row < rows; ++row) {
    const T *x = static_cast<const T *>(in) + row * length;
    T result = initial ? combine(*static_cast<const T *>(initial), x[0]) : x[0];
    int64_t i = 1;
    // The compiler reorders integer arithmetic by itself.
    if (std::floating_point<T> && length >= lanes) {
      T partial[lanes];
      std::memcpy(partial, x, sizeof partial);
      partial[0] = result;
      for (i = lanes; i + lanes <= length; i += lanes)
        for (int lane = 0; lane < lanes; ++lane)
          partial[lane] = combine(partial[lane], x[i + lane]);
      for (int lane = 0; lane < 8; ++lane)
        partial[lane] = combine(combine(partial[lane], partial[lane + 8]),
                                combine(partial[lane + 16], partial[lane + 24]));
      for (int lane = 0; lane < 4; ++lane)
        partial[lane] = combine(partial[lane], partial[lane + 4]);
      result = combine(combine(partial[0], partial[2]), combine(partial[1], partial[3]));
    }
    for (; i < length; ++i)
      result = combine(result, x[i]);
    static_cast<T *>(out)[row] = result;
  }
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

template <typename Bits, int count>
[[gnu::always_inline]] inline Bits largestLane(Vector<Bits, count> vector) {
  if constexpr (count == 1) {
    return vector[0];
  } else {
    Vector<Bits, count / 2> halves[2];
    std::memcpy(halves, &vector, sizeof(vector));
    return largestLane<Bits, count / 2>(halves[0] > halves[1] ? halves[0] : halves[1]);
  }
}

/// The same for the maximum or minimum of floats. As one of integers it may be found in any order,
/// and the last vector may overlap the one before.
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
      key = largestLane<Bits, width>(keys);
    }
    T result = Keys::number(key);
    static_cast<T *>(out)[row] =
        Combine<reducer, T>()(initial ? *static_cast<const T *>(initial) : result, result);
  }
}

struct Loops {
  Loop pairs = nullptr;
  RowLoop rows = nullptr;
};

template <Reducer reducer, typename T>
Loops loopsOn() {
  using Function = Combine<reducer, T>;
  if constexpr (std::floating_point<T> &&
                (reducer == Reducer::Maximum || reducer == Reducer::Minimum))
    return {loopOn<T>(Function()), withVectors([]<typename Isa>(Isa) -> RowLoop {
              return Isa::template run<reduceRowsToExtremes<Isa, T, reducer>>;
            })};
  else if constexpr (!ComplexNumber<T>)
    return {loopOn<T>(Function()), vectorized<reduceRows<T, Function>>()};
  else
    return {loopOn<T>(Function()), reduceRows<T, Function>};
}

Loops loopsOf(Reducer reducer, ElementType type) {
  using enum Reducer;
  if (type == ElementType::Bool)
    reducer = reducer == Add || reducer == Maximum        ? Or
              : reducer == Multiply || reducer == Minimum ? And
                                                          : reducer;
  if (reducer != Maximum && reducer != Minimum)
    type = wrapping(type);
  return withComputeType(type, [&]<typename T>(T) -> Loops {
    if constexpr (!Boolean<T>)
      if (reducer == Maximum || reducer == Minimum)
        return reducer == Maximum ? loopsOn<Maximum, T>() : loopsOn<Minimum, T>();
    if constexpr (!Boolean<T> && !std::signed_integral<T>)
      if (reducer == Add || reducer == Multiply)
        return reducer == Add ? loopsOn<Add, T>() : loopsOn<Multiply, T>();
    if constexpr (std::unsigned_integral<T>)
      return reducer == And  ? loopsOn<And, T>()
             : reducer == Or ? loopsOn<Or, T>()
                             : loopsOn<Xor, T>();
    return {};
  });
}

constexpr int64_t elementsPerTask = 1 << 15;

/// Long rows go in blocks, which keeps rounding errors small and lets threads share a row. The
/// order of the operations depends on the length alone, never on the number of threads.
void reduceLast(RowLoop loop, int width, const std::byte *from, int64_t rows, int64_t length,
                const void *initial, std::byte *to) {
  constexpr int64_t block = 8192;
  if (length <= block)
    return parallelFor(rows, elementsPerTask / length, [&](int64_t begin, int64_t end) {
      loop(to + begin * width, from + begin * length * width, end - begin, length, initial);
    });
  int64_t blocks = (length + block - 1) / block;
  std::vector<std::byte> partial(rows * blocks * width);
  parallelFor(rows * blocks, elementsPerTask / block, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      int64_t first = i % blocks * block;
      loop(&partial[i * width], from + (i / blocks * length + first) * width, 1,
           std::min(block, length - first), nullptr);
    }
  });
  reduceLast(loop, width, partial.data(), rows, blocks, initial, to);
}

constexpr int64_t stripBytes = 2048;

/// Reduces `count` rows of a strip of `columns` elements, after `initial` unless that is null.
void reduceStrip(Loop loop, const std::byte *from, int64_t count, int64_t rowBytes, int64_t columns,
                 int width, const std::byte *initial, std::byte *to) {
  alignas(64) std::byte partial[2][stripBytes];
  if (count > 256) {
    int64_t half = count / 2;
    reduceStrip(loop, from, half, rowBytes, columns, width, initial, partial[0]);
    reduceStrip(loop, from + half * rowBytes, count - half, rowBytes, columns, width, nullptr,
                partial[1]);
    return loop(to, partial[0], partial[1], nullptr, columns, 0);
  }
  if (!initial && count == 1)
    return (void)std::memcpy(to, from, columns * width);
  const std::byte *sum = initial ? initial : from;
  for (int64_t row = initial ? 0 : 1; row < count; ++row) {
    std::byte *next = row + 1 == count ? to : partial[row % 2];
    loop(next, sum, from + row * rowBytes, nullptr, columns, 0);
    sum = next;
  }
}

/// Rows that are too short for vectors become the columns of strips.
void reduceShortRows(Loop loop, ElementType type, const std::byte *from, int64_t rows,
                     int64_t length, const std::byte *initial, std::byte *to) {
  constexpr int64_t rowBytes = stripBytes / 2;
  int64_t width = byteWidth(type);
  parallelFor(rows, elementsPerTask / length, [&](int64_t begin, int64_t end) {
    alignas(64) std::byte strip[lanes * rowBytes];
    for (int64_t columns = 0; begin < end; begin += columns) {
      columns = std::min(rowBytes / width, end - begin);
      auto *first = const_cast<std::byte *>(from + begin * length * width);
      readElements({type, first, {length, columns}, {1, length}}, 0, length * columns, strip);
      reduceStrip(loop, strip, length, columns * width, columns, width, initial,
                  to + begin * width);
    }
  });
}

/// Shortens [outer, count, inner] where that has too few strips for the threads, or too narrow ones
/// for vectors. `folded` rows count as one, and each 64 of those are reduced to one; the rows that
/// are left over are kept.
std::vector<std::byte> shortenColumns(Loop loop, int width, const std::byte *from, int64_t outer,
                                      int64_t count, int64_t inner) {
  constexpr int64_t height = 64;
  int64_t rowBytes = inner * width, folded = std::max<int64_t>(stripBytes / rowBytes, 1);
  int64_t wideBytes = folded * rowBytes, groups = count / folded / height;
  int64_t leftBytes = count % (folded * height) * rowBytes,
          slabBytes = groups * wideBytes + leftBytes;
  std::vector<std::byte> shorter(outer * slabBytes);
  parallelFor(outer * groups, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      int64_t slab = i / groups, group = i % groups;
      const std::byte *rows = from + slab * count * rowBytes + group * height * wideBytes;
      std::byte *to = &shorter[slab * slabBytes + group * wideBytes];
      for (int64_t first = 0; first < wideBytes; first += stripBytes)
        reduceStrip(loop, rows + first, height, wideBytes,
                    std::min(stripBytes, wideBytes - first) / width, width, nullptr, to + first);
      if (group + 1 == groups)
        std::memcpy(to + wideBytes, rows + height * wideBytes, leftBytes);
    }
  });
  return shorter;
}

} // namespace

Loop reducerLoop(Reducer reducer, ElementType type) { return loopsOf(reducer, type).pairs; }

RowLoop rowLoop(Reducer reducer, ElementType type) { return loopsOf(reducer, type).rows; }

void reduce(Reducer reducer, ElementType type, const void *from, int64_t outer, int64_t count,
            int64_t inner, const void *initial, void *to) {
  Loops loops = loopsOf(reducer, type);
  int width = byteWidth(type);
  const auto *source = static_cast<const std::byte *>(from);
  auto *target = static_cast<std::byte *>(to);
  if (count && inner == 1 && (count >= lanes || outer < lanes))
    return reduceLast(loops.rows, width, source, outer, count, initial, target);

  if (int64_t rowBytes = inner * width; outer && inner > 1 && rowBytes < 16 * stripBytes &&
                                        count >= 256 && count * rowBytes >= 1 << 19) {
    std::vector<std::byte> shorter =
        shortenColumns(loops.pairs, width, source, outer, count, inner);
    return reduce(reducer, type, shorter.data(), outer, shorter.size() / outer / rowBytes, inner,
                  initial, to);
  }

  View initials{type, static_cast<std::byte *>(const_cast<void *>(initial)), {outer * inner}, {0}};
  if (count == 0 || outer * inner == 0)
    return readElements(initials, 0, outer * inner, to);
  alignas(64) std::byte row[stripBytes];
  std::byte *initialRow = initial ? row : nullptr;
  if (initial)
    readElements(initials, 0, std::min(outer * inner, stripBytes / width), row);
  if (inner == 1)
    return reduceShortRows(loops.pairs, type, source, outer, count, initialRow, target);
  int64_t columns = std::min(inner, stripBytes / width), strips = (inner + columns - 1) / columns;
  parallelFor(outer * strips, elementsPerTask / (count * columns), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      int64_t slab = i / strips, first = i % strips * columns;
      reduceStrip(loops.pairs, source + (slab * count * inner + first) * width, count,
                  inner * width, std::min(columns, inner - first), width, initialRow,
                  target + (slab * inner + first) * width);
    }
  });
}

} // namespace hlokit
