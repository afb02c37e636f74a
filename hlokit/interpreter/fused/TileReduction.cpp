#include "hlokit/interpreter/fused/TileReduction.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/FloatRows.h"

#include <cstring>

using namespace mlir;

namespace hlokit {
namespace {

/// Shorter rows are quicker to reduce side by side, as `reduce` does.
constexpr int64_t shortestReducedRow = 32, mostReducedElements = 1 << 18;

/// Columns are summed in as many rows as fit in this, so that the loops are long.
constexpr int64_t partialBytes = 4096;

} // namespace

std::optional<TileReduction> TileReduction::of(const StepGraph &graph,
                                               const StepGraph::Node &node) {
  auto op = node.isPlain ? dyn_cast<stablehlo::ReduceOp>(node.op) : nullptr;
  std::optional<Reducer> reducer = op ? recognizeReducer(op.getBody()) : std::nullopt;
  if (!reducer)
    return std::nullopt;
  int operand = node.operands[0], result = node.results[0];
  const std::optional<Tensor> &initial = graph.values[node.operands[1]].constant;
  ElementType type = graph.values[result].type.element;
  if (!initial || initial->type != type || graph.values[operand].type.element != type ||
      type != computeType(type) || graph.sizeOf(operand) > mostReducedElements)
    return std::nullopt;

  SmallVector<bool> isReduced;
  for (auto [dimension, size] : llvm::enumerate(graph.shapeOf(operand)))
    if (size > 1)
      isReduced.push_back(llvm::is_contained(op.getDimensions(), dimension));
  int64_t kept = graph.sizeOf(result), reduced = graph.sizeOf(operand) / kept;
  Dims shape(graph.shapeOf(result));
  if (llvm::is_sorted(isReduced) && reduced >= shortestReducedRow)
    return TileReduction{*reducer, *initial, shape, kept, reduced, true};
  if (kept > 1 && llvm::is_sorted(llvm::reverse(isReduced)))
    return TileReduction{*reducer, *initial, shape, reduced, kept, false};
  return std::nullopt;
}

Tensor TileReduction::run(const FusedLoop &loop, MutableArrayRef<Tensor> inputs,
                          ArrayRef<int64_t> shape, MutableArrayRef<Tensor> results) const {
  ElementType type = initial.type;
  int64_t width = byteWidth(type);
  Tensor result = Tensor::allocate(type, resultShape);
  if (reducesRows) {
    RowLoop reduceRows = squares ? sumOfSquaresLoop() : rowLoop(reducer, type);
    std::byte *next = result.bytes;
    int64_t done = 0;
    loop.runTapped(inputs, shape, results, columns, [&](const std::byte *tile, int64_t count) {
      if (count > columns) {
        reduceRows(next, tile, count / columns, columns, initial.bytes);
        next += count / columns * width;
        return;
      }
      Bits128 before;
      std::memcpy(&before, done ? next : initial.bytes, width);
      reduceRows(next, tile, 1, count, &before);
      done = done + count == columns ? 0 : done + count;
      next += done ? 0 : width;
    });
    return result;
  }

  Loop combine = reducerLoop(reducer, type);
  int64_t height = std::clamp<int64_t>(partialBytes / width / columns, 1, rows);
  Tensor partial = Tensor::allocate(type, height * columns);
  int64_t length = partial.size(), done = 0;
  if (squares)
    std::memset(partial.bytes, 0, length * width);
  loop.runTapped(inputs, shape, results, columns, [&](const std::byte *tile, int64_t count) {
    for (int64_t part = 0; count > 0; count -= part, done += part, tile += part * width) {
      part = std::min(count, length - done % length);
      std::byte *sums = partial.bytes + done % length * width;
      if (squares)
        addSquares(reinterpret_cast<float *>(sums), reinterpret_cast<const float *>(tile), part);
      else if (done < length)
        std::memcpy(sums, tile, part * width);
      else
        combine(sums, sums, tile, nullptr, part, 0);
    }
  });
  reduce(reducer, type, partial.bytes, 1, height, columns, initial.bytes, result.bytes);
  return result;
}

} // namespace hlokit
