#include "hlokit/kernels/Contraction.h"

#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Packing.h"
#include "hlokit/kernels/Parallel.h"
#include "hlokit/kernels/Products.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace hlokit {
namespace {

using llvm::ArrayRef;

/// Less than this many multiplications are not worth waking a thread for.
constexpr int64_t tiledGrain = 1 << 19, directGrain = 1 << 16;

int64_t ceilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// A dimension of the contraction, with the strides of the three arrays along it.
struct Axis {
  int64_t size = 1, lhs = 0, rhs = 0, out = 0;
};

/// Dimensions that are walked together in row-major order.
struct Axes {
  Dims shape, lhs, rhs, out;

  int64_t size() const { return product(shape); }

  void append(Axis axis) {
    if (axis.size == 1)
      return;
    if (!shape.empty() && lhs.back() == axis.lhs * axis.size &&
        rhs.back() == axis.rhs * axis.size && out.back() == axis.out * axis.size)
      axis.size *= takeLast().size;
    shape.push_back(axis.size);
    lhs.push_back(axis.lhs);
    rhs.push_back(axis.rhs);
    out.push_back(axis.out);
  }

  Axis takeLast() {
    if (shape.empty())
      return {};
    return {shape.pop_back_val(), lhs.pop_back_val(), rhs.pop_back_val(), out.pop_back_val()};
  }

  ArrayRef<int64_t> offsets(const Dims &strides, int64_t first, int64_t count,
                            std::vector<int64_t> &memory) const {
    memory.resize(count);
    listOffsets(shape, strides, first, count, memory.data());
    return memory;
  }
};

/// The working memory of one thread, which stays below a few megabytes.
struct Workspace {
  Scratch lhs, rhs, out;
  std::vector<int64_t> lhsLanes, rhsLanes, lhsSteps, rhsSteps, outRows, outColumns;

  static Workspace &get() {
    thread_local Workspace workspace;
    return workspace;
  }
};

class Contractor {
public:
  Contractor(const Contraction &contraction, llvm::function_ref<void()> checkCancelled);
  void run();

private:
  /// Rows or columns.
  struct Range {
    int64_t first, count;
  };

  void runTiled();
  void multiplyBlock(int64_t batchIndex, Range rowRange, Range columnRange) const;
  void multiplyPanels(const std::byte *lhsPanel, const std::byte *rhsPanels, int64_t depth,
                      bool adds, std::byte *to, ArrayRef<int64_t> outRows,
                      ArrayRef<int64_t> outColumns, Workspace &space) const;

  void runDirect();
  const std::byte *load(const View &from, int64_t offset, int64_t stride, int64_t count,
                        Scratch &scratch) const;

  View lhs, rhs;
  const View &out;
  bool accumulate;
  llvm::function_ref<void()> checkCancelled;
  Products products;
  int64_t width;
  /// `kept` holds those of the result, which are also sorted into the three after it.
  Axes kept, batch, rows, columns, summed;
};

Contractor::Contractor(const Contraction &contraction, llvm::function_ref<void()> checkCancelled)
    : lhs(contraction.lhs), rhs(contraction.rhs), out(contraction.out),
      accumulate(contraction.accumulate), checkCancelled(checkCancelled),
      products(productsOf(out.type)), width(byteWidth(out.type)) {
  // Vectors run along columns, so the result's innermost dimension should belong to `rhs`.
  int64_t last = out.rank() - 1;
  while (last >= 0 && out.shape[last] == 1)
    --last;
  if (last >= 0 && rhs.strides[last] == 0 && lhs.strides[last] != 0)
    std::swap(lhs, rhs);

  for (int64_t d = 0; d < out.rank(); ++d) {
    Axis axis = {out.shape[d], lhs.strides[d], rhs.strides[d], out.strides[d]};
    kept.append(axis);
    bool isRow = axis.rhs == 0 && (axis.lhs != 0 || rows.shape.empty());
    (isRow ? rows : axis.lhs == 0 ? columns : batch).append(axis);
  }
  auto order = llvm::to_vector(llvm::seq(out.rank(), lhs.rank()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(-std::abs(lhs.strides[a]), a) < std::pair(-std::abs(lhs.strides[b]), b);
  });
  for (int64_t d : order)
    summed.append({lhs.shape[d], lhs.strides[d], rhs.strides[d], 0});
}

void Contractor::run() {
  if (out.size() == 0)
    return;
  // Packing pays only if each element is then used several times. The direct loops also round alike
  // on every processor, which suits small examples whose results are checked to the bit.
  int64_t m = rows.size(), n = columns.size(), k = summed.size();
  if (std::min(m, n) <= 2 || k <= 64 / (m * n) || k <= 1024 / out.size())
    runDirect();
  else
    runTiled();
}

void Contractor::runTiled() {
  constexpr int64_t maxRows = 672, maxColumns = 3072;
  int64_t m = rows.size(), n = columns.size();
  int64_t rowParts = ceilDivide(m, maxRows), columnParts = ceilDivide(n, maxColumns);
  double work = double(m) * n * summed.size();
  auto taskCount = [&] { return batch.size() * rowParts * columnParts; };
  // Each part packs its own operands, which costs least when the parts are nearly square.
  while (taskCount() % threadCount() != 0 && taskCount() < 4 * threadCount() &&
         work / (rowParts * columnParts) >= 2 * tiledGrain)
    ++(m / rowParts > n / columnParts ? rowParts : columnParts);
  int64_t height = llvm::alignTo(ceilDivide(m, rowParts), products.tileRows);
  int64_t length = llvm::alignTo(ceilDivide(n, columnParts), products.tileColumns);
  rowParts = ceilDivide(m, height);
  columnParts = ceilDivide(n, length);

  int64_t grain = 1 + tiledGrain / (work + 4096);
  parallelFor(taskCount(), grain, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      int64_t row = task / columnParts % rowParts * height, column = task % columnParts * length;
      multiplyBlock(task / columnParts / rowParts, {row, std::min(height, m - row)},
                    {column, std::min(length, n - column)});
    }
  });
}

/// A panel of `lhs` stays in the first-level cache while it meets a strip of `rhs` in the second.
void Contractor::multiplyBlock(int64_t batchIndex, Range rowRange, Range columnRange) const {
  constexpr int64_t stripColumns = 256, maxDepthBytes = 1280;
  Workspace &space = Workspace::get();
  auto start = [&](const View &view, const Dims &strides) {
    return view.bytes + offsetAt(batch.shape, strides, batchIndex) * byteWidth(view.type);
  };
  std::byte *lhsStart = start(lhs, batch.lhs), *rhsStart = start(rhs, batch.rhs);
  std::byte *outStart = start(out, batch.out);
  auto [firstRow, m] = rowRange;
  auto [firstColumn, n] = columnRange;
  auto lhsLanes = rows.offsets(rows.lhs, firstRow, m, space.lhsLanes);
  auto outRows = rows.offsets(rows.out, firstRow, m, space.outRows);
  auto rhsLanes = columns.offsets(columns.rhs, firstColumn, n, space.rhsLanes);
  auto outColumns = columns.offsets(columns.out, firstColumn, n, space.outColumns);

  int64_t k = summed.size(), tileRows = products.tileRows;
  int64_t fullDepth = llvm::alignTo(ceilDivide(k, ceilDivide(k, maxDepthBytes / width)), 4);
  bool keepsPanels = n > stripColumns;
  std::byte *lhsPanels = space.lhs.reserve(((keepsPanels ? m : 0) + tileRows) * fullDepth * width +
                                           Products::overread);
  std::byte *strip = space.rhs.reserve(stripColumns * fullDepth * width + Products::overread);

  for (int64_t step = 0; step < k; step += fullDepth) {
    checkCancelled();
    int64_t depth = std::min(fullDepth, k - step);
    auto lhsSteps = summed.offsets(summed.lhs, step, depth, space.lhsSteps);
    auto rhsSteps = summed.offsets(summed.rhs, step, depth, space.rhsSteps);
    for (int64_t column = 0; column < n; column += stripColumns) {
      pack({rhs.type, rhsStart, rhsLanes.slice(column).take_front(stripColumns), rhsSteps},
           products.tileColumns, out.type, strip);
      for (int64_t row = 0; row < m; row += tileRows) {
        std::byte *panel = lhsPanels + (keepsPanels ? row * depth * width : 0);
        if (column == 0)
          pack({lhs.type, lhsStart, lhsLanes.slice(row).take_front(tileRows), lhsSteps}, tileRows,
               out.type, panel);
        multiplyPanels(panel, strip, depth, accumulate || step > 0, outStart,
                       outRows.slice(row).take_front(tileRows),
                       outColumns.slice(column).take_front(stripColumns), space);
      }
    }
  }
}

void Contractor::multiplyPanels(const std::byte *lhsPanel, const std::byte *rhsPanels,
                                int64_t depth, bool adds, std::byte *to, ArrayRef<int64_t> outRows,
                                ArrayRef<int64_t> outColumns, Workspace &space) const {
  int64_t m = outRows.size(), tileColumns = products.tileColumns;
  int64_t rowStride = m > 1 ? outRows[1] - outRows[0] : tileColumns;
  bool hasEvenRows = rowStride > 1;
  for (int64_t i = 2; i < m; ++i)
    hasEvenRows &= outRows[i] - outRows[i - 1] == rowStride;
  bool hasDenseColumns = columns.shape.size() == 1 && columns.out[0] == 1;

  for (size_t column = 0; column < outColumns.size(); column += tileColumns) {
    auto tile = outColumns.slice(column).take_front(tileColumns);
    int64_t n = tile.size();
    const std::byte *rhsPanel = rhsPanels + column * depth * width;
    if (hasEvenRows && (hasDenseColumns || isContiguous(tile))) {
      products.multiplyTile(m, n, depth, lhsPanel, rhsPanel, adds,
                            to + (outRows[0] + tile[0]) * width, rowStride);
      continue;
    }
    std::byte *sums = space.out.reserve(m * tileColumns * width);
    if (adds)
      pack({out.type, to, tile, outRows}, tileColumns, out.type, sums);
    products.multiplyTile(m, n, depth, lhsPanel, rhsPanel, adds, sums, tileColumns);
    for (int64_t j = 0, run = 0; j < n; j += run) {
      for (run = 1; j + run < n && tile[j + run] == tile[j] + run;)
        ++run;
      for (int64_t i = 0; i < m; ++i)
        std::memcpy(to + (outRows[i] + tile[j]) * width, sums + (i * tileColumns + j) * width,
                    run * width);
    }
  }
}

/// A row of an operand, dense and in the result's type.
const std::byte *Contractor::load(const View &from, int64_t offset, int64_t stride, int64_t count,
                                  Scratch &scratch) const {
  bool isDense = stride == 1 || count == 1;
  if (isDense && from.type == out.type)
    return from.bytes + offset * width;
  int64_t storedWidth = byteWidth(from.type);
  std::byte *row = from.bytes + offset * storedWidth;
  std::byte *converted = scratch.reserve(count * (width + storedWidth));
  if (!isDense) {
    View spread = {from.type, row, {count}, {stride}};
    row = converted + count * width;
    readElements(spread, 0, count, row);
    if (from.type == out.type)
      return row;
  }
  cast(from.type, row, out.type, converted, count);
  return converted;
}

/// For products with a vector, depthwise convolutions and tiny matrices: vectors run along the
/// innermost summed dimension if that is dense, or else along the result's.
void Contractor::runDirect() {
  constexpr int64_t maxPiece = 4096, maxSteps = 256;
  bool usesDots = kept.shape.empty() || kept.out.back() != 1;
  if (!usesDots && !summed.shape.empty()) {
    bool isDense = summed.lhs.back() == 1 && summed.rhs.back() == 1;
    int64_t length = summed.shape.back();
    usesDots = isDense ? length >= std::min<int64_t>(16, kept.shape.back())
                       : kept.shape.back() < 4 && length >= 16;
  }
  int64_t sumLength = summed.size();
  Axis inner = (usesDots ? summed : kept).takeLast();
  int64_t outerCount = kept.size(), stepCount = summed.size();
  int64_t pieces = usesDots ? 1 : ceilDivide(inner.size, maxPiece);
  if (!usesDots && outerCount == 1 && inner.size >= 64 * threadCount())
    pieces = llvm::alignTo(pieces, threadCount());
  int64_t pieceSize = usesDots ? 1 : llvm::alignTo(ceilDivide(inner.size, pieces), 16);
  pieces = usesDots ? 1 : ceilDivide(inner.size, pieceSize);

  auto addDot = [&](std::byte *to, int64_t a, int64_t b, Workspace &space) {
    for (int64_t k = 0; k < inner.size; k += maxPiece) {
      int64_t count = std::min(maxPiece, inner.size - k);
      products.addDot(to, load(lhs, a + k * inner.lhs, inner.lhs, count, space.lhs),
                      load(rhs, b + k * inner.rhs, inner.rhs, count, space.rhs), count);
    }
  };
  auto addRow = [&](std::byte *to, int64_t a, int64_t b, int64_t count, Workspace &space) {
    bool isScale = inner.lhs == 0;
    (isScale ? products.addScaled
             : products.addProducts)(to, load(lhs, a, inner.lhs, isScale ? 1 : count, space.lhs),
                                     load(rhs, b, inner.rhs, count, space.rhs), count);
  };

  int64_t grain = 1 + directGrain / (double(sumLength) * pieceSize + 32);
  parallelFor(outerCount * pieces, grain, [&](int64_t begin, int64_t end) {
    Workspace &space = Workspace::get();
    ArrayRef<int64_t> lhsSteps, rhsSteps;
    for (int64_t task = begin; task < end; ++task) {
      if ((task - begin) % grain == 0)
        checkCancelled();
      int64_t outer = task / pieces, first = task % pieces * pieceSize;
      int64_t count = usesDots ? 1 : std::min(pieceSize, inner.size - first);
      int64_t a = offsetAt(kept.shape, kept.lhs, outer) + first * inner.lhs;
      int64_t b = offsetAt(kept.shape, kept.rhs, outer) + first * inner.rhs;
      std::byte *to = out.bytes + (offsetAt(kept.shape, kept.out, outer) + first) * width;
      if (!accumulate)
        std::memset(to, 0, count * width);
      for (int64_t step = 0; step < stepCount; step += maxSteps) {
        int64_t depth = std::min(maxSteps, stepCount - step);
        if (task == begin || stepCount > maxSteps) {
          lhsSteps = summed.offsets(summed.lhs, step, depth, space.lhsSteps);
          rhsSteps = summed.offsets(summed.rhs, step, depth, space.rhsSteps);
        }
        for (int64_t k = 0; k < depth; ++k) {
          if (usesDots)
            addDot(to, a + lhsSteps[k], b + rhsSteps[k], space);
          else
            addRow(to, a + lhsSteps[k], b + rhsSteps[k], count, space);
        }
      }
    }
  });
}

} // namespace

void contract(const Contraction &contraction, llvm::function_ref<void()> checkCancelled) {
  Contractor(contraction, checkCancelled).run();
}

} // namespace hlokit
