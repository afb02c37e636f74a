#include "hlokit/kernels/Reducer.h"

#include "hlokit/kernels/FloatRows.h"
#include "hlokit/kernels/Math.h"
#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Scalars.h"

#include <cstring>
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

/// Rows that are shorter are reduced side by side.
constexpr int lanes = 32;

/// The compiler reorders integer arithmetic into vectors by itself.
template <typename T, typename Function>
void reduceRows(void *__restrict out, const void *__restrict in, int64_t rows, int64_t length,
                const void *initial) {
  Function combine;
  for (int64_t row = 0; row < rows; ++row) {
    const T *x = static_cast<const T *>(in) + row * length;
    T result = initial ? combine(*static_cast<const T *>(initial), x[0]) : x[0];
    for (int64_t i = 1; i < length; ++i)
      result = combine(result, x[i]);
    static_cast<T *>(out)[row] = result;
  }
}

template <typename T, typename Function>
void accumulateRows(void *__restrict out, const void *__restrict in, int64_t rows, int64_t length,
                    const void *) {
  const T *from = static_cast<const T *>(in);
  T *to = static_cast<T *>(out);
  for (int64_t row = 0; row < rows; ++row, from += length, to += length) {
    T sum = to[0] = from[0];
    for (int64_t i = 1; i < length; ++i)
      to[i] = sum = Function()(sum, from[i]);
  }
}

struct Loops {
  Loop pairs = nullptr;
  RowLoop rows = nullptr, running = nullptr;
};

template <Reducer reducer, typename T>
Loops loopsOn() {
  using Function = Combine<reducer, T>;
  Loops loops{.pairs = loopOn<T>(Function()), .running = accumulateRows<T, Function>};
  if constexpr (std::floating_point<T>)
    loops.rows = floatRowLoop<T>(reducer);
  else if constexpr (!ComplexNumber<T>)
    loops.rows = vectorized<reduceRows<T, Function>>();
  else
    loops.rows = reduceRows<T, Function>;
  return loops;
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

RowLoop runningLoop(Reducer reducer, ElementType type) { return loopsOf(reducer, type).running; }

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
