#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Vectors.h"
#include "hlokit/kernels/products/Problem.h"
#include "llvm/Support/MathExtras.h"

namespace hlokit::products {
namespace {

/// Columns are read this many at a time, so that each vector of a row is used several times.
constexpr int dotColumns = 4;

/// The products of dense rows with dense columns, of `depth` elements each.
struct DotBlock {
  const std::byte *lhs;
  int64_t lhsRowBytes;
  const std::byte *rhs;
  ByteOffsets rhsColumns;
  int64_t depth;
  std::byte *out;
  ByteOffsets outRows, outColumns;
  bool adds;
  /// If not empty, each column meets a row of its own, which lies this far from `lhs`.
  ByteOffsets lhsColumns;
};

template <typename T, int lanes, typename Stored, int rows, int width = dotColumns>
[[gnu::always_inline]] inline void multiplyDotGroup(const DotBlock &block, int64_t row,
                                                    int64_t column) {
  using V = Vector<T, lanes>;
  int64_t last = block.rhsColumns.size() - 1;
  const std::byte *lhs = block.lhs + row * block.lhsRowBytes, *columns[width];
  if constexpr (width == 1)
    lhs += block.lhsColumns[column];
  for (int j = 0; j < width; ++j)
    columns[j] = block.rhs + block.rhsColumns[std::min(column + j, last)];
  int64_t ahead = block.rhsColumns[std::min(column + dotColumns, last)] - block.rhsColumns[column];

  V sums[rows][width] = {};
  auto addProducts = [&](int64_t k, auto keep) __attribute__((always_inline)) {
    V a[rows];
    for (int i = 0; i < rows; ++i)
      a[i] = keep(loadUnaligned<V>(lhs + i * block.lhsRowBytes + k * sizeof(T)));
#pragma GCC unroll 4
    for (int j = 0; j < width; ++j) {
      const std::byte *from = columns[j] + k * sizeof(Stored);
      __builtin_prefetch(from + ahead);
      V b = keep(loadConverted<T, lanes, Stored>(from));
      for (int i = 0; i < rows; ++i)
        sums[i][j] += a[i] * b;
    }
  };
  int64_t k = 0;
  for (; k + lanes <= block.depth; k += lanes)
    addProducts(k, [](V all) __attribute__((always_inline)) { return all; });
  if (k < block.depth) {
    // The last vector overlaps the one before, so the lanes that were done are cleared.
    V index;
    for (int lane = 0; lane < lanes; ++lane)
      index[lane] = lane;
    auto isNew = index >= T(k + lanes - block.depth);
    addProducts(block.depth - lanes,
                [&](V all) __attribute__((always_inline)) { return isNew ? all : V{}; });
  }

  for (int i = 0; i < rows; ++i)
#pragma GCC unroll 4
    for (int j = 0; j < width; ++j)
      if (column + j <= last) {
        std::byte *to = block.out + block.outRows[row + i] + block.outColumns[column + j];
        T sum = foldLanes<T, lanes, 1>(
            sums[i][j], [](auto a, auto b) __attribute__((always_inline)) { return a + b; })[0];
        storeUnaligned(to, block.adds ? loadUnaligned<T>(to) + sum : sum);
      }
}

template <typename Isa, typename T, typename Stored>
[[gnu::always_inline]] inline void multiplyDotBlock(const DotBlock &block) {
  constexpr int lanes = Isa::bytes / sizeof(T);
  static_assert(lanes <= minDotLength);
  int64_t rows = block.outRows.size();
  if (!block.lhsColumns.empty()) {
    for (size_t column = 0; column < block.lhsColumns.size(); ++column)
      multiplyDotGroup<T, lanes, Stored, 1, 1>(block, 0, column);
    return;
  }
  for (size_t column = 0; column < block.rhsColumns.size(); column += dotColumns) {
    int64_t row = 0;
    if constexpr (Isa::registers >= 32 && std::same_as<T, float>)
      for (; row + 4 <= rows; row += 4)
        multiplyDotGroup<T, lanes, Stored, 4>(block, row, column);
    for (; row + 2 <= rows; row += 2)
      multiplyDotGroup<T, lanes, Stored, 2>(block, row, column);
    if (row < rows)
      multiplyDotGroup<T, lanes, Stored, 1>(block, row, column);
  }
}

using DotKernel = void (*)(const DotBlock &);

/// Null if the columns have to be converted first.
DotKernel dotKernel(ElementType type, ElementType stored) {
  return withVectors([&]<typename Isa>(Isa) {
    return withArithmeticOf(type, [&]<typename T>(T) {
      auto reading = []<typename Stored>(Stored) -> DotKernel {
        return Isa::template run<multiplyDotBlock<Isa, T, Stored>>;
      };
      return stored == type ? reading(T()) : withNarrowType<Isa, T>(stored, reading);
    });
  });
}

bool isDense(const Dims &summedStrides, const Array &array) {
  return summedStrides.size() == 1 && summedStrides[0] == array.width;
}

class DotMultiplier {
public:
  explicit DotMultiplier(Problem &problem)
      : problem(problem), length(problem.summed.size()), rowCount(problem.rows.size()),
        inPlaceKernel(dotKernel(problem.out.type, problem.rhs.type)) {
    if (!isDense(problem.summed.rhs, problem.rhs))
      inPlaceKernel = nullptr;
    isPaired = isBatchOfDenseDots(problem);
    if (isPaired)
      std::swap(problem.batch, problem.columns);
    // The rows should stay in the first-level cache.
    int64_t maxDepth = std::max<int64_t>(32768 / (rowCount * problem.out.width), 1024);
    parts = ceilDivide(length, maxDepth);
  }

  void run() const {
    int64_t groups = ceilDivide(problem.columns.size(), dotColumns);
    double work = double(length + 64) * dotColumns * (rowCount + 1);
    parallelFor(problem.batch.size() * groups, 1 + (1 << 16) / work,
                [&](int64_t begin, int64_t end) {
                  for (int64_t count = 0; begin < end; begin += count) {
                    count = std::min({end - begin, groups - begin % groups, int64_t(256)});
                    int64_t first = begin % groups * dotColumns;
                    multiplyColumns(problem.startsOf(begin / groups), first,
                                    std::min(count * dotColumns, problem.columns.size() - first));
                  }
                });
  }

private:
  struct Workspace {
    Scratch lhs, rhs;
    OffsetTable lhsRows, lhsColumns, outRows, rhsColumns, outColumns, steps, packedColumns;
  };

  void multiplyColumns(Problem::Starts starts, int64_t first, int64_t count) const {
    thread_local Workspace space;
    const Axes &rows = problem.rows, &columns = problem.columns;
    DotBlock block = {};
    block.out = starts.out;
    block.outRows = space.outRows.list(rows.shape, rows.out, 0, rowCount);
    block.outColumns = space.outColumns.list(columns.shape, columns.out, first, count);
    block.rhsColumns = space.rhsColumns.list(columns.shape, columns.rhs, first, count);
    if (isPaired)
      block.lhsColumns = space.lhsColumns.list(columns.shape, columns.lhs, first, count);
    for (int64_t part = 0, step = 0; part < parts; ++part, step += block.depth) {
      problem.checkCancelled();
      int64_t lineLength = 64;
      block.depth = part + 1 < parts ? length / parts / lineLength * lineLength : length - step;
      block.adds = problem.accumulate || step > 0;
      loadRows(starts.lhs, step, block, space);
      if (inPlaceKernel) {
        block.rhs = starts.rhs + step * problem.rhs.width;
        inPlaceKernel(block);
      } else {
        multiplyPacked(starts.rhs, step, block, space);
      }
    }
  }

  void loadRows(std::byte *lhs, int64_t step, DotBlock &block, Workspace &space) const {
    const Axes &rows = problem.rows, &summed = problem.summed;
    if (problem.lhs.type == problem.out.type && isDense(summed.lhs, problem.lhs) &&
        rows.shape.size() <= 1) {
      block.lhs = lhs + step * problem.lhs.width;
      block.lhsRowBytes = rows.innermost().lhs;
      return;
    }
    int64_t padded = llvm::alignTo(block.depth, minDotLength);
    block.lhsRowBytes = padded * problem.out.width;
    std::byte *packed = space.lhs.reserve(rowCount * block.lhsRowBytes);
    block.lhs = packed;
    ByteOffsets lhsRows = space.lhsRows.list(rows.shape, rows.lhs, 0, rowCount);
    if (isDense(summed.lhs, problem.lhs))
      for (int64_t i = 0; i < rowCount; ++i)
        cast(problem.lhs.type, lhs + lhsRows[i] + step * problem.lhs.width, problem.out.type,
             packed + i * block.lhsRowBytes, block.depth);
    else
      pack({problem.lhs.type, lhs, lhsRows,
            space.steps.list(summed.shape, summed.lhs, step, block.depth)},
           rowCount, padded, problem.out.type, packed);
  }

  void multiplyPacked(std::byte *rhs, int64_t step, const DotBlock &whole, Workspace &space) const {
    constexpr int64_t columnsAtOnce = 16;
    ElementType type = problem.out.type;
    DotKernel kernel = dotKernel(type, type);
    int64_t depth = whole.depth, columnBytes = depth * problem.out.width;
    ByteOffsets steps = space.steps.list(problem.summed.shape, problem.summed.rhs, step, depth);
    std::byte *packed = space.rhs.reserve(columnsAtOnce * columnBytes);
    DotBlock block = whole;
    block.rhs = packed;
    for (size_t first = 0; first < whole.rhsColumns.size(); first += columnsAtOnce) {
      ByteOffsets columns = whole.rhsColumns.slice(first).take_front(columnsAtOnce);
      pack({problem.rhs.type, rhs, columns, steps}, columns.size(), depth, type, packed);
      block.rhsColumns = space.packedColumns.even(columns.size(), columnBytes);
      block.outColumns = whole.outColumns.slice(first, columns.size());
      kernel(block);
    }
  }

  const Problem &problem;
  int64_t length, rowCount, parts;
  DotKernel inPlaceKernel;
  bool isPaired;
};

} // namespace

bool isBatchOfDenseDots(const Problem &problem) {
  return problem.rows.size() == 1 && problem.columns.size() == 1 &&
         problem.lhs.type == problem.out.type && problem.rhs.type == problem.out.type &&
         isDense(problem.summed.lhs, problem.lhs) && isDense(problem.summed.rhs, problem.rhs);
}

void multiplyByDots(Problem &problem) { DotMultiplier(problem).run(); }

} // namespace hlokit::products
