#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Vectors.h"
#include "hlokit/kernels/products/Problem.h"
#include "hlokit/kernels/products/TileKernels.h"
#include "llvm/Support/MathExtras.h"

// A task takes some rows and a strip of columns, and goes through the sums in blocks. For each, the
// strip of rhs is packed into panels one tile wide, which stay in the second-level cache. A few
// rows of lhs then stay in the first while they meet every panel. They are read where they lie, so
// weights that take the place of lhs are never copied, whichever way round they are stored.

namespace hlokit::products {
namespace {

constexpr int64_t maxTaskRows = 1020;
/// Rows of lhs are packed, and rows of the result put in their places, this many at a time.
constexpr int64_t bandRows = 8 * tileRows;

/// With few rows, packing rhs would take longer than using it.
const InPlaceKernels *kernelsReadingInPlace(const Problem &problem) {
  bool isNarrow = problem.rhs.type != problem.out.type;
  if (problem.rows.size() > (isNarrow ? 12 : 32) || problem.columns.shape.size() != 1 ||
      problem.columns.rhs[0] != problem.rhs.width)
    return nullptr;
  return inPlaceTileKernels(problem.rhs.type, problem.out.type);
}

/// Steps that are far apart would fill the cache with lines of which little is used.
bool hasNearSteps(const Problem &problem) {
  return std::abs(problem.summed.innermost().lhs) <= 256;
}

/// Roughly the cycles for one product of the batch.
double estimateCycles(const Problem &problem) {
  const TileKernels &kernels = tileKernelsFor(problem.lhs.type, problem.rhs.type, problem.out.type);
  double m = problem.rows.size(), n = problem.columns.size(), k = problem.summed.size();
  double lanes = kernels.lanes, vectors = ceilDivide(n, kernels.lanes);
  Axis row = problem.rows.innermost(), column = problem.columns.innermost();
  Axis step = problem.summed.innermost();
  // For each element, given the runs that can be copied as they are and those that must be turned.
  auto moving = [&](int64_t straightRun, int64_t crossedRun) {
    return straightRun >= 4  ? 2 / std::min<double>(straightRun, lanes)
           : crossedRun >= 8 ? 6 / lanes
                             : 1.5;
  };
  auto run = [](int64_t size, int64_t stride, const Array &array) {
    return stride == array.width ? size : 1;
  };
  double cycles = m * std::max(vectors, 1.4) * k / kernels.group / 2;
  if (!kernelsReadingInPlace(problem))
    cycles +=
        k * n * ceilDivide(m, maxTaskRows) *
        moving(run(column.size, column.rhs, problem.rhs), run(step.size, step.rhs, problem.rhs));
  if (!hasNearSteps(problem))
    cycles += m * k * ceilDivide(n, 256) * moving(1, run(row.size, row.lhs, problem.lhs));
  if (column.out != problem.out.width)
    cycles += m * n * moving(1, run(row.size, row.out, problem.out));
  return cycles;
}

struct Range {
  int64_t first, count;
};

/// Part `index` of `count` items, cut into `parts` at multiples of `unit`.
Range partOf(int64_t count, int64_t unit, int64_t parts, int64_t index) {
  int64_t units = ceilDivide(count, unit), first = units * index / parts * unit;
  return {first, std::min(count, units * (index + 1) / parts * unit) - first};
}

/// What the tasks of a problem have in common.
struct Tiling {
  explicit Tiling(const Problem &problem)
      : inPlace(kernelsReadingInPlace(problem)),
        kernels(inPlace ? plainTileKernels(problem.out.type)
                        : tileKernelsFor(problem.lhs.type, problem.rhs.type, problem.out.type)),
        panelColumns(kernels.lanes * kernels.vectors) {
    int64_t k = problem.summed.size(), n = problem.columns.size(), width = problem.out.width;
    // Processors with wider vectors also have larger caches.
    int64_t rowBytes = vectorBytes() == 64 ? 1536 : 1024;
    int64_t stripBytes = vectorBytes() == 64 ? 384 << 10 : 192 << 10;
    int64_t maxDepth = rowBytes / width * kernels.group, maxColumns = 1024;
    // Main memory is quick only while few rows are read at a time, and each for long.
    isStreamed = inPlace && double(k) * n * problem.rhs.width > (1 << 20) && n > 2 * panelColumns;
    if (isStreamed) {
      maxDepth = problem.rows.size() > 2 ? 32 : panelColumns * problem.rhs.width < 128 ? 16 : 8;
      maxColumns = 4096;
    }
    depth = llvm::alignTo(evenPart(k, maxDepth), kernels.group);
    stripColumns = llvm::alignDown(
        std::min(stripBytes / (depth / kernels.group * width), maxColumns), panelColumns);
  }

  /// Null if rhs is packed.
  const InPlaceKernels *inPlace;
  const TileKernels &kernels;
  int64_t panelColumns, stripColumns, depth;
  bool isStreamed;
};

/// The working memory of one thread, which stays below a few megabytes.
struct TileWorkspace {
  Scratch band, strip, narrowStrip, sums, excess;
  OffsetTable lhsRows, outRows, rhsColumns, outColumns, lhsSteps, rhsSteps;
  OffsetTable bandRows, bandSteps, panelSteps, sumRows, sumColumns;
  std::vector<int64_t> wordSteps;
};

class TileTask {
public:
  TileTask(const Problem &problem, const Tiling &tiling, Range rowRange, Range columnRange,
           TileWorkspace &space)
      : problem(problem), tiling(tiling), kernels(tiling.kernels), space(space), m(rowRange.count),
        n(columnRange.count), width(problem.out.width) {
    const Axes &rows = problem.rows, &columns = problem.columns;
    lhsRows = space.lhsRows.list(rows.shape, rows.lhs, rowRange.first, m);
    outRows = space.outRows.list(rows.shape, rows.out, rowRange.first, m);
    rhsColumns = space.rhsColumns.list(columns.shape, columns.rhs, columnRange.first, n);
    outColumns = space.outColumns.list(columns.shape, columns.out, columnRange.first, n);

    // Kernels read and write whole vectors, so a ragged last panel goes through working memory.
    int64_t fullPanels = n / tiling.panelColumns * tiling.panelColumns;
    int64_t wholeVectors = n % kernels.lanes ? fullPanels : n;
    firstPacked = !tiling.inPlace                        ? 0
                  : problem.rhs.type == problem.out.type ? wholeVectors
                                                         : fullPanels;
    bool isDense =
        columns.shape.size() == 1 ? columns.out[0] == width : areSpacedBy(outColumns, width);
    firstStaged = isDense ? wholeVectors : 0;
    if (firstStaged < n) {
      int64_t rowBytes = llvm::alignTo(n - firstStaged, kernels.lanes) * width;
      // If a band is done in one go, the next can use the same memory.
      int64_t height = problem.summed.size() <= tiling.depth ? std::min(m, bandRows) : m;
      sums = {problem.out.type, space.sums.reserve(height * rowBytes),
              space.sumRows.list({ceilDivide(m, height), height}, {0, rowBytes}, 0, m),
              space.sumColumns.even(n - firstStaged, width)};
    }
  }

  void run(int64_t batchIndex) {
    starts = problem.startsOf(batchIndex);
    const Axes &summed = problem.summed;
    for (int64_t step = 0, k = summed.size(); step < k; step += tiling.depth) {
      problem.checkCancelled();
      int64_t depth = std::min(tiling.depth, k - step);
      words = ceilDivide(depth, kernels.group);
      if (depth < k || lhsSteps.empty()) {
        lhsSteps = space.lhsSteps.list(summed.shape, summed.lhs, step, depth);
        rhsSteps = space.rhsSteps.list(summed.shape, summed.rhs, step, depth);
        wordSteps = findWordsOfLhs();
      }
      if (firstPacked < n)
        packStrip();
      if (kernels.hasExcess)
        findExcess();

      for (int64_t row = 0; row < m; row += bandRows) {
        Range band = {row, std::min(bandRows, m - row)};
        if (firstStaged < n && step == 0 && problem.accumulate)
          copyScattered(resultsOf(band), sumsOf(band));
        multiplyBand(band, problem.accumulate || step > 0);
        if (firstStaged < n && step + depth == k)
          copyScattered(sumsOf(band), resultsOf(band));
      }
    }
  }

private:
  ScatteredMatrix sumsOf(Range band) const {
    return {sums.type, sums.bytes, sums.rows.slice(band.first, band.count), sums.columns};
  }
  ScatteredMatrix resultsOf(Range band) const {
    return {sums.type, starts.out, outRows.slice(band.first, band.count),
            outColumns.slice(firstStaged)};
  }

  void packStrip() {
    int64_t panels = ceilDivide(n - firstPacked, tiling.panelColumns);
    // Only plain kernels can do with less than whole panels, as `interleaveRows` cannot.
    stripWidth = panels > 1 || kernels.group > 1 ? tiling.panelColumns
                                                 : llvm::alignTo(n - firstPacked, kernels.lanes);
    int64_t bytes = panels * words * stripWidth * width;
    strip = space.strip.reserve(bytes);
    panelSteps = space.panelSteps.even(words, stripWidth * width);
    std::byte *packed = kernels.group > 1 ? space.narrowStrip.reserve(bytes) : strip;
    pack({problem.rhs.type, starts.rhs, rhsSteps, rhsColumns.slice(firstPacked)},
         words * kernels.group, stripWidth, kernels.operandType, packed);
    if (kernels.group > 1)
      interleaveRows(packed, kernels.group, panels * words, strip);
  }

  void findExcess() {
    static constexpr int64_t zero = 0;
    excess = space.excess.reserve(llvm::alignTo(n, kernels.lanes) * width);
    Tile tile = {};
    tile.lhs = reinterpret_cast<const std::byte *>(&zero);
    tile.lhsRows = tile.outRows = zero;
    tile.lhsSteps = space.bandSteps.even(words, 0);
    for (int64_t column = 0; column < n; column += tiling.panelColumns) {
      tile.out = excess + column * width;
      multiplyPanel(tile, column);
    }
  }

  /// Where the words of a row of lhs are, or nothing if it has to be packed.
  ByteOffsets findWordsOfLhs() {
    if (problem.lhs.type != kernels.operandType || (!hasNearSteps(problem) && !tiling.inPlace) ||
        lhsSteps.size() % kernels.group)
      return {};
    if (kernels.group == 1)
      return lhsSteps;
    space.wordSteps.resize(words);
    for (int64_t word = 0; word < words; ++word) {
      ByteOffsets terms = lhsSteps.slice(word * kernels.group, kernels.group);
      if (!areSpacedBy(terms, problem.lhs.width))
        return {};
      space.wordSteps[word] = terms[0];
    }
    return space.wordSteps;
  }

  void multiplyBand(Range band, bool adds) {
    Tile tile = {};
    tile.adds = adds;
    tile.lhs = starts.lhs;
    tile.lhsSteps = wordSteps;
    ByteOffsets rows = lhsRows.slice(band.first);
    if (wordSteps.empty()) {
      // An odd number of cache lines keeps the rows from pushing each other out.
      int64_t rowBytes = (ceilDivide(words * width, 64) | 1) * 64;
      std::byte *packed = space.band.reserve(band.count * rowBytes);
      pack({problem.lhs.type, starts.lhs, rows.take_front(band.count), lhsSteps}, band.count,
           rowBytes / width * kernels.group, kernels.operandType, packed);
      tile.lhs = packed;
      tile.lhsSteps = space.bandSteps.even(words, width);
      rows = space.bandRows.even(band.count, rowBytes);
    }
    for (int64_t row = 0, count = 0; row < band.count; row += count) {
      count = rowsOfNextTile(band.count - row);
      int64_t column = m == 1 ? multiplyLongRows(tile, rows) : 0;
      for (; column < n; column += tiling.panelColumns) {
        bool isStaged = column >= firstStaged, isLast = column + tiling.panelColumns >= n;
        tile.lhsRows = isLast ? rows.slice(row) : rows.slice(row, count);
        tile.out = isStaged ? sums.bytes + (column - firstStaged) * width
                            : starts.out + outColumns[column];
        tile.outRows = (isStaged ? sums.rows : outRows).slice(band.first + row, count);
        tile.excess = excess ? excess + column * width : nullptr;
        multiplyPanel(tile, column);
      }
    }
  }

  /// Does the columns of a single row that need no working memory, and returns where it stopped.
  int64_t multiplyLongRows(Tile &tile, ByteOffsets rows) const {
    int64_t column = 0, length = rowVectors * kernels.lanes;
    tile.lhsRows = rows;
    tile.outRows = outRows;
    tile.rhsSteps = rhsSteps.data();
    for (; column + length <= std::min(firstPacked, firstStaged); column += length) {
      tile.rhs = starts.rhs + rhsColumns[column];
      tile.out = starts.out + outColumns[column];
      tiling.inPlace->longRow(tile);
    }
    return column;
  }

  void multiplyPanel(Tile &tile, int64_t column) const {
    bool isFull = n - column >= tiling.panelColumns, isPacked = column >= firstPacked;
    tile.rhs =
        isPacked ? strip + (column - firstPacked) * words * width : starts.rhs + rhsColumns[column];
    tile.rhsSteps = (isPacked ? panelSteps : rhsSteps).data();
    if (isFull && !isPacked && (tiling.isStreamed || problem.rhs.type != problem.out.type))
      return tiling.inPlace->widest(tile);
    kernels.byVectors[(isFull ? kernels.vectors : ceilDivide(n - column, kernels.lanes)) - 1](tile);
  }

  const Problem &problem;
  const Tiling &tiling;
  const TileKernels &kernels;
  TileWorkspace &space;
  Problem::Starts starts = {};
  int64_t m, n, width;
  ByteOffsets lhsRows, outRows, rhsColumns, outColumns;
  /// From these columns on, rhs is read from `strip`, and the result is summed in `sums`.
  int64_t firstPacked, firstStaged;
  ScatteredMatrix sums = {};

  // Of the block of the sums that is being done.
  int64_t words = 0, stripWidth = 0;
  ByteOffsets lhsSteps, rhsSteps, wordSteps, panelSteps;
  std::byte *strip = nullptr, *excess = nullptr;
};

} // namespace

void multiplyByTiles(Problem &problem) {
  double cycles = estimateCycles(problem);
  problem.transpose();
  if (estimateCycles(problem) >= cycles)
    problem.transpose();

  Tiling tiling(problem);
  int64_t m = problem.rows.size(), n = problem.columns.size(), threads = threadCount();
  int64_t rowParts = ceilDivide(m, maxTaskRows), columnParts = ceilDivide(n, tiling.stripColumns);
  double work = double(std::max<int64_t>(m, 4)) * n * problem.summed.size();
  auto taskCount = [&] { return problem.batch.size() * rowParts * columnParts; };
  // Each part of the rows packs rhs anew, and each part of the columns reads lhs anew.
  while (taskCount() % threads != 0 && taskCount() < 8 * threads &&
         work / (rowParts * columnParts) >= 2 * tiledGrain) {
    if (m / rowParts < 256 && n / (columnParts + 1) >= tiling.panelColumns)
      ++columnParts;
    else if (m / (rowParts + 1) >= tileRows)
      ++rowParts;
    else
      break;
  }

  int64_t grain = 1 + tiledGrain / (work / (rowParts * columnParts) + 4096);
  parallelFor(taskCount(), grain, [&](int64_t begin, int64_t end) {
    thread_local TileWorkspace space;
    std::optional<TileTask> task;
    for (int64_t index = begin; index < end; ++index) {
      // Whole matrices of a batch differ only in where they start.
      if (!task || rowParts * columnParts > 1)
        task.emplace(problem, tiling, partOf(m, tileRows, rowParts, index / columnParts % rowParts),
                     partOf(n, tiling.panelColumns, columnParts, index % columnParts), space);
      task->run(index / columnParts / rowParts);
    }
  });
}

} // namespace hlokit::products
