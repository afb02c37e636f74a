#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Vectors.h"
#include "hlokit/kernels/products/Problem.h"
#include "llvm/ADT/STLExtras.h"

namespace hlokit::products {
namespace {

/// `out[i]` is the sum over k of `(lhs + lhsSteps[k])[i] * (rhs + rhsSteps[k])[i]`.
struct LaneSums {
  const std::byte *lhs, *rhs;
  ByteOffsets lhsSteps, rhsSteps;
  std::byte *out;
  int64_t count;
  bool adds;
};

/// Does as many groups of `vectors` as there are from byte `at` on, and returns where it stopped.
/// If `Lhs` is not `V`, it is one element that serves all lanes.
template <typename V, typename Lhs, int vectors>
[[gnu::always_inline]] inline int64_t sumLaneGroups(const LaneSums &job, int64_t at, int64_t end) {
  constexpr int64_t size = sizeof(V), lhsMoves = std::same_as<Lhs, V>;
  for (; at + vectors * size <= end; at += vectors * size) {
    V sums[vectors] = {};
    for (size_t k = 0; k < job.lhsSteps.size(); ++k) {
      const std::byte *a = job.lhs + job.lhsSteps[k] + at * lhsMoves,
                      *b = job.rhs + job.rhsSteps[k] + at;
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j)
        sums[j] += loadUnaligned<Lhs>(a + j * size * lhsMoves) * loadUnaligned<V>(b + j * size);
    }
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) {
      std::byte *to = job.out + at + j * size;
      storeUnaligned(to, job.adds ? loadUnaligned<V>(to) + sums[j] : sums[j]);
    }
  }
  return at;
}

template <typename Isa, typename T, bool isLhsShared>
[[gnu::always_inline]] inline void sumLanes(const LaneSums &job) {
  using V = Vector<T, Isa::bytes / sizeof(T)>;
  using Short = Vector<T, 16 / sizeof(T)>;
  using Lhs = std::conditional_t<isLhsShared, T, V>;
  int64_t end = job.count * sizeof(T), at = sumLaneGroups<V, Lhs, 4>(job, 0, end);
  at = sumLaneGroups<V, Lhs, 1>(job, at, end);
  // Where sums are only stored, it does no harm to do some twice.
  if (at > 0 && at < end && !job.adds)
    at = sumLaneGroups<V, Lhs, 1>(job, end - sizeof(V), end);
  at = sumLaneGroups<Short, std::conditional_t<isLhsShared, T, Short>, 1>(job, at, end);
  sumLaneGroups<Vector<T, 1>, std::conditional_t<isLhsShared, T, Vector<T, 1>>, 1>(job, at, end);
}

using LaneKernel = void (*)(const LaneSums &);

LaneKernel laneKernel(ElementType type, bool isLhsShared) {
  return withVectors([&]<typename Isa>(Isa) {
    return withArithmeticOf(type, [&]<typename T>(T) -> LaneKernel {
      if (isLhsShared)
        return Isa::template run<sumLanes<Isa, T, true>>;
      return Isa::template run<sumLanes<Isa, T, false>>;
    });
  });
}

constexpr int64_t maxLaneDepth = 64;

struct LaneWorkspace {
  Scratch lhs, rhs, out;
  OffsetTable lhsLanes, rhsLanes, outLanes, elements, outElements;
  OffsetTable lhsSteps, rhsSteps, sumRows, sumLanes;

  static LaneWorkspace &get() {
    thread_local LaneWorkspace space;
    return space;
  }
};

/// Lanes are the innermost axis of the result. A long one is cut up, so that threads can share it.
void multiplyInPlace(Problem &problem) {
  if (problem.kept.innermost().rhs == 0)
    problem.transpose();
  Axis row = problem.kept.takeInnermost();
  LaneKernel kernel = laneKernel(problem.out.type, row.lhs == 0);
  const Axes &kept = problem.kept, &summed = problem.summed;
  int64_t length = summed.size(), rowCount = kept.size();
  int64_t pieceLength = std::min<int64_t>(row.size, 1024),
          pieces = ceilDivide(row.size, pieceLength);
  int64_t rowsAtOnce = std::max<int64_t>(1, 4096 / row.size);

  auto sumRows = [&](int64_t first, int64_t count, int64_t lane) {
    LaneWorkspace &space = LaneWorkspace::get();
    ByteOffsets lhsRows = space.lhsLanes.list(kept.shape, kept.lhs, first, count);
    ByteOffsets rhsRows = space.rhsLanes.list(kept.shape, kept.rhs, first, count);
    ByteOffsets outRows = space.outLanes.list(kept.shape, kept.out, first, count);
    for (int64_t step = 0; step == 0 || step < length; step += maxLaneDepth) {
      problem.checkCancelled();
      int64_t depth = std::min(maxLaneDepth, length - step);
      ByteOffsets lhsSteps = space.lhsSteps.list(summed.shape, summed.lhs, step, depth);
      ByteOffsets rhsSteps = space.rhsSteps.list(summed.shape, summed.rhs, step, depth);
      for (int64_t i = 0; i < count; ++i)
        kernel({problem.lhs.bytes + lhsRows[i] + lane * row.lhs,
                problem.rhs.bytes + rhsRows[i] + lane * row.rhs, lhsSteps, rhsSteps,
                problem.out.bytes + outRows[i] + lane * row.out,
                std::min(pieceLength, row.size - lane), problem.accumulate || step > 0});
    }
  };
  double work = double(rowsAtOnce) * pieceLength * (length + 1);
  parallelFor(ceilDivide(rowCount, rowsAtOnce) * pieces, 1 + (1 << 16) / work,
              [&](int64_t begin, int64_t end) {
                for (int64_t task = begin; task < end; ++task) {
                  int64_t first = task / pieces * rowsAtOnce;
                  sumRows(first, std::min(rowsAtOnce, rowCount - first),
                          task % pieces * pieceLength);
                }
              });
}

/// Where each element of a matrix lies, in row-major order. `outer` may be given in part.
ByteOffsets listElements(const Axes &outer, int64_t first, int64_t count, const Axes &inner,
                         Dims Axes::*array, OffsetTable &table) {
  Dims shape = outer.shape, strides = outer.*array;
  llvm::append_range(shape, inner.shape);
  llvm::append_range(strides, inner.*array);
  return table.list(shape, strides, first * inner.size(), count * inner.size());
}

/// Each lane takes one of `count` products of the batch, whose elements are first put side by side.
void multiplyGathered(const Problem &problem, int64_t first, int64_t count, LaneKernel kernel) {
  LaneWorkspace &space = LaneWorkspace::get();
  const Axes &batch = problem.batch, &summed = problem.summed;
  ElementType type = problem.out.type;
  int64_t m = problem.rows.size(), n = problem.columns.size(), rowBytes = count * problem.out.width;
  ByteOffsets lhsLanes = space.lhsLanes.list(batch.shape, batch.lhs, first, count);
  ByteOffsets rhsLanes = space.rhsLanes.list(batch.shape, batch.rhs, first, count);
  ScatteredMatrix result = {
      type, problem.out.bytes,
      listElements(problem.rows, 0, m, problem.columns, &Axes::out, space.outElements),
      space.outLanes.list(batch.shape, batch.out, first, count)};
  ScatteredMatrix sums = {type, space.out.reserve(m * n * rowBytes),
                          space.sumRows.even(m * n, rowBytes),
                          space.sumLanes.even(count, problem.out.width)};
  if (problem.accumulate)
    copyScattered(result, sums);
  for (int64_t step = 0; step == 0 || step < summed.size(); step += maxLaneDepth) {
    problem.checkCancelled();
    int64_t depth = std::min(maxLaneDepth, summed.size() - step);
    std::byte *lhs = space.lhs.reserve(depth * m * rowBytes),
              *rhs = space.rhs.reserve(depth * n * rowBytes);
    // An operand is gathered in its own order, which is what makes that quick.
    bool isLhsByRows =
        m > 1 && std::abs(summed.innermost().lhs) < std::abs(problem.rows.innermost().lhs);
    bool isRhsByColumns =
        n > 1 && std::abs(summed.innermost().rhs) < std::abs(problem.columns.innermost().rhs);
    auto gather = [&](const Array &from, Dims Axes::*array, const Axes &free, bool isFreeOuter,
                      ByteOffsets lanes, std::byte *to) {
      ByteOffsets elements = isFreeOuter
                                 ? listElements(free, 0, free.size(), summed, array, space.elements)
                                 : listElements(summed, step, depth, free, array, space.elements);
      pack({from.type, from.bytes, elements, lanes}, elements.size(), count, type, to);
    };
    gather(problem.lhs, &Axes::lhs, problem.rows, isLhsByRows, lhsLanes, lhs);
    gather(problem.rhs, &Axes::rhs, problem.columns, isRhsByColumns, rhsLanes, rhs);
    ByteOffsets lhsSteps = space.lhsSteps.even(depth, (isLhsByRows ? 1 : m) * rowBytes);
    ByteOffsets rhsSteps = space.rhsSteps.even(depth, (isRhsByColumns ? 1 : n) * rowBytes);
    for (int64_t i = 0; i < m; ++i)
      for (int64_t j = 0; j < n; ++j)
        kernel({lhs + i * (isLhsByRows ? depth : 1) * rowBytes,
                rhs + j * (isRhsByColumns ? depth : 1) * rowBytes, lhsSteps, rhsSteps,
                sums.bytes + (i * n + j) * rowBytes, count, problem.accumulate || step > 0});
  }
  copyScattered(sums, result);
}

} // namespace

bool hasDenseLanes(const Problem &problem) {
  Axis last = problem.kept.innermost();
  int64_t width = problem.out.width;
  return last.size >= 8 && last.out == width && std::max(last.lhs, last.rhs) == width &&
         std::min(last.lhs, last.rhs) >= 0 && problem.lhs.type == problem.out.type &&
         problem.rhs.type == problem.out.type;
}

bool isBatchOfSmallMatrices(const Problem &problem) {
  int64_t m = problem.rows.size(), n = problem.columns.size(), k = problem.summed.size();
  return problem.batch.size() >= 16 && k > 0 && k <= maxLaneDepth && m * n <= 144 &&
         m * n * k <= 1728;
}

void multiplyByLanes(Problem &problem) {
  bool hasMatrices = isBatchOfSmallMatrices(problem);
  if (hasDenseLanes(problem) && !(hasMatrices && problem.kept.innermost().size < 16))
    return multiplyInPlace(problem);
  if (!hasMatrices) {
    problem.batch = problem.kept;
    problem.rows = problem.columns = {};
  }
  LaneKernel kernel = laneKernel(problem.out.type, false);
  int64_t count = problem.batch.size(), lanes = 64;
  double work =
      double(lanes) * problem.rows.size() * problem.columns.size() * (problem.summed.size() + 1);
  parallelFor(ceilDivide(count, lanes), 1 + (1 << 14) / work, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * lanes; first < end * lanes; first += lanes)
      multiplyGathered(problem, first, std::min(lanes, count - first), kernel);
  });
}

} // namespace hlokit::products
