#include "hlokit/kernels/View.h"

#include "hlokit/kernels/Packing.h"
#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Transposing.h"
#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace hlokit {
namespace {

/// Merges neighbouring dimensions that both sets of strides step through evenly.
void mergeDimensions(Dims &shape, Dims &first, Dims &second) {
  size_t kept = 0;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] == 1)
      continue;
    bool continues =
        kept && first[kept - 1] == first[d] * shape[d] && second[kept - 1] == second[d] * shape[d];
    if (continues)
      shape[kept - 1] *= shape[d];
    else
      shape[kept++] = shape[d];
    first[kept - 1] = first[d];
    second[kept - 1] = second[d];
  }
  for (Dims *dims : {&shape, &first, &second}) {
    dims->truncate(kept);
    if (!kept)
      dims->push_back(1);
  }
}

/// Walks the indices of a shape in row-major order, keeping the offsets under two sets of strides.
struct Odometer {
  Odometer(llvm::ArrayRef<int64_t> shape, const int64_t *fromStrides, const int64_t *toStrides,
           int64_t position)
      : shape(shape), fromStrides(fromStrides), toStrides(toStrides), index(shape.size()) {
    for (size_t d = shape.size(); position && d--; position /= shape[d]) {
      index[d] = position % shape[d];
      from += index[d] * fromStrides[d];
      to += index[d] * toStrides[d];
    }
  }

  void advance() {
    for (size_t d = shape.size(); d--;) {
      from += fromStrides[d];
      to += toStrides[d];
      if (++index[d] < shape[d])
        return;
      from -= shape[d] * fromStrides[d];
      to -= shape[d] * toStrides[d];
      index[d] = 0;
    }
  }

  llvm::ArrayRef<int64_t> shape;
  const int64_t *fromStrides, *toStrides;
  Dims index;
  int64_t from = 0, to = 0;
};

/// Rows and columns of a source and a target, which do not overlap.
template <typename T>
struct Block {
  const T *from;
  int64_t fromRow, fromColumn;
  T *to;
  int64_t toRow, toColumn;
  int64_t rows, columns;

  Block part(int64_t row, int64_t column, int64_t height, int64_t width) const {
    return {from + row * fromRow + column * fromColumn,
            fromRow,
            fromColumn,
            to + row * toRow + column * toColumn,
            toRow,
            toColumn,
            std::min(height, rows - row),
            std::min(width, columns - column)};
  }
  Block transposed() const {
    return {from, fromColumn, fromRow, to, toColumn, toRow, columns, rows};
  }
};

/// In whole cache lines, of which the last overlaps the one before.
template <typename T>
[[gnu::always_inline]] inline void fillRow(T *to, T value, int64_t count) {
  if constexpr (std::integral<T>)
    if (constexpr int64_t line = 64 / sizeof(T); count >= line) {
      Vector<T, line> values = Vector<T, line>{} + value;
      for (int64_t i = 0; i < count - line; i += line)
        std::memcpy(to + i, &values, sizeof(values));
      std::memcpy(to + count - line, &values, sizeof(values));
      return;
    }
  for (int64_t i = 0; i < count; ++i)
    to[i] = value;
}

/// The same for a copy, where calling `memcpy` would take longer than a short row does.
[[gnu::always_inline]] inline void copyRun(void *to, const void *from, int64_t bytes) {
  auto copyPieces = [&](auto piece) __attribute__((always_inline)) {
    auto *target = static_cast<std::byte *>(to);
    const auto *source = static_cast<const std::byte *>(from);
#pragma GCC unroll 1
    for (int64_t at = 0; at < bytes; at += piece) {
      int64_t first = std::min(at, bytes - piece);
      std::memcpy(target + first, source + first, piece);
    }
  };
  if (bytes >= 64 && bytes <= 1024)
    copyPieces(std::integral_constant<int, 64>());
  else if (bytes >= 16 && bytes < 64)
    copyPieces(std::integral_constant<int, 16>());
  else
    std::memcpy(to, from, bytes);
}

template <typename T>
void copyRows(const Block<T> &block) {
  int64_t step = block.fromColumn, toStep = block.toColumn;
  auto forEachRow = [&block](auto action) __attribute__((always_inline)) {
    Block<T> own = block;
    for (int64_t row = 0; row < own.rows; ++row)
      action(own.to + row * own.toRow, own.from + row * own.fromRow, own.columns);
  };
  // With a step that it knows, the compiler loads vectors and shuffles them.
  auto readEvery = [&](int64_t read) __attribute__((always_inline)) {
    forEachRow([=](T *__restrict to, const T *__restrict from, int64_t count)
                   __attribute__((always_inline)) {
                     for (int64_t i = 0; i < count; ++i)
                       to[i] = from[i * read];
                   });
  };
  if (toStep == 1 && step == 1)
    forEachRow([](T *to, const T *from, int64_t count)
                   __attribute__((always_inline)) { copyRun(to, from, count * sizeof(T)); });
  else if (toStep == 1 && step == 0)
    forEachRow([](T *to, const T *from, int64_t count)
                   __attribute__((always_inline)) { fillRow(to, *from, count); });
  else if (toStep == 1 && step == -1)
    readEvery(-1);
  else if (toStep == 1 && step == 2)
    readEvery(2);
  else if (sizeof(T) == 4 && toStep == 1 && step == 3)
    readEvery(3);
  else if (sizeof(T) == 4 && toStep == 1 && step == 4)
    readEvery(4);
  else if (sizeof(T) == 4 && toStep == 1 && step == 8)
    readEvery(8);
  else
    forEachRow([read = step, write = toStep](T *__restrict to, const T *__restrict from,
                                             int64_t count) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i)
        to[i * write] = from[i * read];
    });
}

template <typename T>
void copyByRows(const Block<T> &block) {
  vectorized<copyRows<T>>()(block);
}

constexpr int64_t tileSide = 16;

/// A band of rows is read in long runs, while what it is written to stays in the cache. The last
/// tiles overlap the ones before them.
template <typename Isa, typename T, int side>
[[gnu::always_inline]] inline void transposeBlock(Block<T> block) {
  constexpr int64_t bandRows = 512 / sizeof(T);
  constexpr int n = std::min<int>(side, Isa::bytes / sizeof(T));
  auto transposeAt = [&](int64_t i, int64_t j) __attribute__((always_inline)) {
    const T *from = block.from + i + j * block.fromColumn;
    T *to = block.to + i * block.toRow + j;
    if constexpr (std::integral<T>)
      transposeSquare<T, n>(
          [&](int line) {
            return reinterpret_cast<const std::byte *>(from + line * block.fromColumn);
          },
          [&](int line) { return reinterpret_cast<std::byte *>(to + line * block.toRow); });
    else
      for (int64_t k = 0; k < int64_t(n) * n; ++k)
        to[k / n * block.toRow + k % n] = from[k / n + k % n * block.fromColumn];
  };
  for (int64_t band = 0; band < block.rows; band += bandRows)
    for (int64_t column = 0; column < block.columns; column += side)
      for (int64_t row = band; row < std::min(band + bandRows, block.rows); row += side)
        for (int i = 0; i < side; i += n)
          for (int j = 0; j < side; j += n)
            transposeAt(std::min(row, block.rows - side) + i,
                        std::min(column, block.columns - side) + j);
}

/// With the largest tiles that fit. False if none does.
template <typename T, int side = tileSide>
bool transposeInTiles(const Block<T> &block) {
  if (block.rows >= side && block.columns >= side) {
    withVectors([&]<typename Isa>(Isa) { Isa::template run<transposeBlock<Isa, T, side>>(block); });
    return true;
  }
  if constexpr (side > 4 && side * sizeof(T) > 16)
    return transposeInTiles<T, side / 2>(block);
  return false;
}

template <typename T>
void copyBlock(const Block<T> &block) {
  bool isTransposition =
      block.fromRow == 1 && block.toColumn == 1 && std::abs(block.fromColumn) > 1;
  bool hasRuns = block.fromColumn == 1 && block.toColumn == 1 && block.columns * sizeof(T) >= 16;
  if (isTransposition && transposeInTiles(block))
    return;
  if (block.columns < 8 && block.rows > block.columns && !hasRuns) {
    constexpr int64_t height = 256;
    for (int64_t row = 0; row < block.rows; row += height)
      copyByRows(block.part(row, 0, height, block.columns).transposed());
  } else {
    copyByRows(block);
  }
}

/// Copies the elements from row-major position `begin` to `end`, in blocks of the last two
/// dimensions.
template <typename T>
void copyRange(const T *from, T *to, llvm::ArrayRef<int64_t> shape, const int64_t *fromStrides,
               const int64_t *toStrides, int64_t begin, int64_t end) {
  size_t last = shape.size() - 1;
  if (last == 0)
    return copyByRows<T>({from + begin * *fromStrides, 0, *fromStrides, to + begin * *toStrides, 0,
                          *toStrides, 1, end - begin});
  int64_t rows = shape[last - 1], columns = shape[last];
  int64_t row = begin / columns % rows, column = begin % columns;
  for (Odometer outer(shape.drop_back(2), fromStrides, toStrides, begin / columns / rows);
       begin < end; row = 0, outer.advance()) {
    Block<T> whole{from + outer.from,
                   fromStrides[last - 1],
                   fromStrides[last],
                   to + outer.to,
                   toStrides[last - 1],
                   toStrides[last],
                   rows,
                   columns};
    while (row < rows && begin < end) {
      bool isPartOfRow = column || end - begin < columns;
      Block<T> block =
          whole.part(row, column, isPartOfRow ? 1 : (end - begin) / columns, end - begin);
      copyBlock(block);
      begin += block.rows * block.columns;
      row += block.rows;
      column = 0;
    }
  }
}

/// Where a block of the last two dimensions is too small to pay for the walk to it, more
/// dimensions make up a row, and a table gives the places of its elements.
void copyByTables(const View &from, const View &to, const Dims &shape, Dims fromStrides,
                  Dims toStrides) {
  constexpr int64_t mostColumns = 4096, elementsAtOnce = 1 << 15;
  for (int64_t &stride : llvm::concat<int64_t>(fromStrides, toStrides))
    stride *= byteWidth(from.type);
  size_t split = shape.size();
  int64_t columns = 1;
  while (split > 1 && columns * shape[split - 1] <= mostColumns)
    columns *= shape[--split];
  llvm::ArrayRef<int64_t> sizes = shape, fromSteps = fromStrides, toSteps = toStrides;
  OffsetTable fromTable, toTable;
  ByteOffsets fromColumns =
      fromTable.list(sizes.drop_front(split), fromSteps.drop_front(split), 0, columns);
  ByteOffsets toColumns =
      toTable.list(sizes.drop_front(split), toSteps.drop_front(split), 0, columns);
  int64_t height = elementsAtOnce / std::max<int64_t>(columns, 32);
  parallelFor(product(sizes) / columns, height, [&](int64_t begin, int64_t end) {
    thread_local OffsetTable fromRows, toRows;
    for (; begin < end; begin += height) {
      auto list = [&](OffsetTable &rows, llvm::ArrayRef<int64_t> steps) {
        return rows.list(sizes.take_front(split), steps.take_front(split), begin,
                         std::min(height, end - begin));
      };
      copyScattered({from.type, from.bytes, list(fromRows, fromSteps), fromColumns},
                    {to.type, to.bytes, list(toRows, toSteps), toColumns});
    }
  });
}

} // namespace

int64_t product(llvm::ArrayRef<int64_t> sizes) {
  // Unsigned, since the sizes before a zero may overflow.
  uint64_t result = 1;
  for (int64_t size : sizes)
    result *= size;
  return result;
}

Dims rowMajorStrides(llvm::ArrayRef<int64_t> shape) {
  Dims strides(shape.size());
  uint64_t stride = 1;
  for (size_t d = shape.size(); d--; stride *= shape[d])
    strides[d] = stride;
  return strides;
}

bool View::isDense() const {
  uint64_t expected = 1;
  for (size_t d = shape.size(); d--; expected *= shape[d])
    if (shape[d] != 1 && strides[d] != expected)
      return llvm::is_contained(shape, 0);
  return true;
}

bool View::isSplat() const {
  for (size_t d = 0; d < shape.size(); ++d)
    if (shape[d] > 1 && strides[d] != 0)
      return false;
  return true;
}

void View::reverse(size_t dimension) {
  if (size() > 0)
    bytes += (shape[dimension] - 1) * strides[dimension] * byteWidth(type);
  strides[dimension] = -strides[dimension];
}

View collapse(const View &view) {
  View result = view;
  Dims same = view.strides;
  mergeDimensions(result.shape, result.strides, same);
  return result;
}

void copy(const View &from, const View &to) {
  if (from.size() == 0)
    return;
  Dims shape = from.shape, fromStrides = from.strides, toStrides = to.strides;
  mergeDimensions(shape, fromStrides, toStrides);
  // Tiles read forwards, so a source that is both transposed and reversed is written backwards.
  if (size_t d = llvm::find(fromStrides, -1) - fromStrides.begin(); d + 1 < shape.size()) {
    View forwards{from.type, from.bytes, shape, fromStrides},
        backwards{to.type, to.bytes, shape, toStrides};
    forwards.reverse(d);
    backwards.reverse(d);
    return copy(forwards, backwards);
  }
  // The dimension along which the source is contiguous joins the last in a block.
  size_t across = llvm::find(fromStrides, 1) - fromStrides.begin();
  if (across + 2 < shape.size() && std::abs(fromStrides.back()) > 1)
    for (Dims *dims : {&shape, &fromStrides, &toStrides})
      std::swap((*dims)[across], dims->end()[-2]);
  int64_t size = product(shape), unit = across + 1 < shape.size() ? tileSide * shape.back() : 1;
  if (shape.size() > 2 && shape.back() * shape.end()[-2] < 64 && size > 4096 &&
      !isComplex(from.type))
    return copyByTables(from, to, shape, fromStrides, toStrides);
  withBitsOf(from.type, [&]<typename T>(T) {
    constexpr int64_t elementsPerTask = (1 << 17) / sizeof(T);
    parallelFor((size + unit - 1) / unit, elementsPerTask / unit, [&](int64_t begin, int64_t end) {
      copyRange(from.data<T>(), to.data<T>(), shape, fromStrides.data(), toStrides.data(),
                begin * unit, std::min(size, end * unit));
    });
  });
}

void readElements(const View &from, int64_t first, int64_t count, void *to) {
  if (count == 0)
    return;
  // Fused loops ask for whole rows of a matrix, once for each tile.
  if (int64_t length = from.rank() == 2 ? from.shape[1] : 0;
      length && count % length == 0 && first % length == 0)
    return withBitsOf(from.type, [&]<typename T>(T) {
      copyBlock<T>({from.data<T>() + first / length * from.strides[0], from.strides[0],
                    from.strides[1], static_cast<T *>(to), length, 1, count / length, length});
    });
  Dims toStrides = rowMajorStrides(from.shape);
  withBitsOf(from.type, [&]<typename T>(T) {
    copyRange(from.data<T>(), static_cast<T *>(to) - first, from.shape, from.strides.data(),
              toStrides.data(), first, first + count);
  });
}

} // namespace hlokit
