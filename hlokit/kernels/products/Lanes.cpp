#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Vectors.h"
#include "hlokit/kernels/products/Problem.h"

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
template <typename V, int vectors>
[[gnu::always_inline]] inline int64_t sumLaneGroups(const LaneSums &job, int64_t at, int64_t end) {
  constexpr int64_t size = sizeof(V);
  for (; at + vectors * size <= end; at += vectors * size) {
    V sums[vectors] = {};
    for (size_t k = 0; k < job.lhsSteps.size(); ++k) {
      const std::byte *a = job.lhs + job.lhsSteps[k] + at, *b = job.rhs + job.rhsSteps[k] + at;
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j)
        sums[j] += loadUnaligned<V>(a + j * size) * loadUnaligned<V>(b + j * size);
    }
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) {
      std::byte *to = job.out + at + j * size;
      storeUnaligned(to, job.adds ? loadUnaligned<V>(to) + sums[j] : sums[j]);
    }
  }
  return at;
}

template <typename Isa, typename T>
[[gnu::always_inline]] inline void sumLanes(const LaneSums &job) {
  using V = Vector<T, Isa::bytes / sizeof(T)>;
  int64_t end = job.count * sizeof(T), at = sumLaneGroups<V, 4>(job, 0, end);
  at = sumLaneGroups<V, 1>(job, at, end);
  at = sumLaneGroups<Vector<T, 16 / sizeof(T)>, 1>(job, at, end);
  sumLaneGroups<T, 1>(job, at, end);
}

class LaneMultiplier {
public:
  explicit LaneMultiplier(Problem &problem) : problem(problem), length(problem.summed.size()) {
    kernel = withVectors([&]<typename Isa>(Isa) {
      return withArithmeticOf(problem.out.type, []<typename T>(T) -> decltype(kernel) {
        return Isa::template run<sumLanes<Isa, T>>;
      });
    });
    Axis last = problem.kept.innermost();
    int64_t width = problem.out.width;
    isInPlace = last.size >= 8 && last.lhs == width && last.rhs == width && last.out == width &&
                problem.lhs.type == problem.out.type && problem.rhs.type == problem.out.type;
    // A long row is cut up, so that threads can share it.
    if (isInPlace)
      rowLength = problem.kept.takeInnermost().size;
    pieceLength = std::min<int64_t>(rowLength, 1024);
    rowsAtOnce = isInPlace ? std::max<int64_t>(1, 4096 / rowLength) : 128;
  }

  void run() const {
    int64_t rowCount = problem.kept.size(), pieces = ceilDivide(rowLength, pieceLength);
    double work = double(rowsAtOnce) * pieceLength * (length + 1) * (isInPlace ? 1 : 4);
    parallelFor(ceilDivide(rowCount, rowsAtOnce) * pieces, 1 + (1 << 16) / work,
                [&](int64_t begin, int64_t end) {
                  for (int64_t task = begin; task < end; ++task) {
                    int64_t row = task / pieces * rowsAtOnce;
                    sumRows(row, std::min(rowsAtOnce, rowCount - row), task % pieces * pieceLength);
                  }
                });
  }

private:
  struct Workspace {
    Scratch lhs, rhs, out;
    OffsetTable lhsRows, rhsRows, outRows, lhsSteps, rhsSteps, packedSteps, packedRows;
  };

  /// A row is the innermost axis if that is used in place, and else one element.
  void sumRows(int64_t firstRow, int64_t count, int64_t firstLane) const {
    constexpr int64_t maxDepth = 64;
    thread_local Workspace space;
    const Axes &kept = problem.kept, &summed = problem.summed;
    ElementType type = problem.out.type;
    int64_t width = problem.out.width, zero = 0;
    ByteOffsets lhsRows = space.lhsRows.list(kept.shape, kept.lhs, firstRow, count);
    ByteOffsets rhsRows = space.rhsRows.list(kept.shape, kept.rhs, firstRow, count);
    ByteOffsets outRows = space.outRows.list(kept.shape, kept.out, firstRow, count);
    ScatteredMatrix result = {type, problem.out.bytes, zero, outRows};
    ScatteredMatrix sums = {type, space.out.reserve(count * width), zero,
                            space.packedRows.even(count, width)};
    if (!isInPlace && problem.accumulate)
      copyScattered(result, sums);

    for (int64_t step = 0; step == 0 || step < length; step += maxDepth) {
      problem.checkCancelled();
      int64_t depth = std::min(maxDepth, length - step);
      ByteOffsets lhsSteps = space.lhsSteps.list(summed.shape, summed.lhs, step, depth);
      ByteOffsets rhsSteps = space.rhsSteps.list(summed.shape, summed.rhs, step, depth);
      bool adds = problem.accumulate || step > 0;
      if (isInPlace) {
        int64_t skip = firstLane * width, lanes = std::min(pieceLength, rowLength - firstLane);
        for (int64_t i = 0; i < count; ++i)
          kernel({problem.lhs.bytes + lhsRows[i] + skip, problem.rhs.bytes + rhsRows[i] + skip,
                  lhsSteps, rhsSteps, problem.out.bytes + outRows[i] + skip, lanes, adds});
        continue;
      }
      std::byte *lhs = space.lhs.reserve(depth * count * width);
      std::byte *rhs = space.rhs.reserve(depth * count * width);
      pack({problem.lhs.type, problem.lhs.bytes, lhsSteps, lhsRows}, depth, count, type, lhs);
      pack({problem.rhs.type, problem.rhs.bytes, rhsSteps, rhsRows}, depth, count, type, rhs);
      ByteOffsets steps = space.packedSteps.even(depth, count * width);
      kernel({lhs, rhs, steps, steps, sums.bytes, count, adds});
    }
    if (!isInPlace)
      copyScattered(sums, result);
  }

  const Problem &problem;
  void (*kernel)(const LaneSums &);
  bool isInPlace;
  int64_t length, rowLength = 1, pieceLength, rowsAtOnce;
};

} // namespace

void multiplyByLanes(Problem &problem) { LaneMultiplier(problem).run(); }

} // namespace hlokit::products
