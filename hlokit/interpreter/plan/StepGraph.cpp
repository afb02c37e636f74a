#include "hlokit/interpreter/plan/StepGraph.h"

#include "hlokit/ir/Ops.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

bool isPlainArithmetic(const StepGraph::Node &node) {
  return node.loop || isLayoutNode(node) ||
         (node.isPlain && isa<ReduceOp, DotGeneralOp>(node.op) && isMemoryEffectFree(node.op));
}

} // namespace

bool StepGraph::isStatic(int value) const {
  RankedTensorType type = values[value].type.shape;
  if (!type)
    return false;
  int64_t size = 1;
  return llvm::all_of(type.getShape(), [&](int64_t extent) {
    return extent > 0 && !llvm::MulOverflow(size, extent, size) && size >> 48 == 0;
  });
}

bool isLayoutNode(const StepGraph::Node &node) {
  return node.isPlain && isa<BroadcastInDimOp, ReshapeOp, TransposeOp, SliceOp>(node.op);
}

Tensor layOut(Operation *op, const Tensor &operand, ArrayRef<int64_t> shape) {
  if (auto broadcast = dyn_cast<BroadcastInDimOp>(op))
    return operand.broadcast(shape, broadcast.getBroadcastDimensions());
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return operand.transposed(transpose.getPermutation());
  if (auto slice = dyn_cast<SliceOp>(op))
    return operand.sliced(slice.getStartIndices(), shape, slice.getStrides());
  return operand.reshaped(shape);
}

void dropUnusedNodes(StepGraph &graph) {
  std::vector<bool> isUsed(graph.values.size());
  for (int result : graph.results)
    isUsed[result] = true;
  for (StepGraph::Node &node : llvm::reverse(graph.nodes)) {
    bool isUnused = llvm::none_of(node.results, [&](int value) { return isUsed[value]; });
    if (isUnused && isPlainArithmetic(node))
      node.op = nullptr;
    else
      for (int operand : node.operands)
        isUsed[operand] = true;
  }
  llvm::erase_if(graph.nodes, [](const StepGraph::Node &node) { return !node.op; });
}

void postponeSummaries(StepGraph &graph) {
  constexpr int64_t largestOperand = 1 << 13;
  std::vector<bool> isCheapToKeep(graph.values.size()), isNeededEarly(graph.values.size());
  for (int value : llvm::seq<int>(graph.values.size()))
    isCheapToKeep[value] = graph.isStatic(value) && graph.sizeOf(value) <= largestOperand;
  auto readsLittle = [&](const StepGraph::Node &node) {
    return llvm::all_of(node.operands, [&](int value) { return isCheapToKeep[value]; });
  };
  for (const StepGraph::Node &node : graph.nodes)
    if (node.isView && !readsLittle(node))
      for (int result : node.results)
        isCheapToKeep[result] = false;

  std::vector<StepGraph::Node> early, late;
  for (StepGraph::Node &node : llvm::reverse(graph.nodes)) {
    bool isLate = isPlainArithmetic(node) && readsLittle(node) &&
                  llvm::none_of(node.results, [&](int value) { return isNeededEarly[value]; });
    for (int operand : node.operands)
      isNeededEarly[operand] = isNeededEarly[operand] || !isLate;
    (isLate ? late : early).push_back(std::move(node));
  }
  std::move(late.rbegin(), late.rend(),
            std::move(early.rbegin(), early.rend(), graph.nodes.begin()));
}

} // namespace hlokit
