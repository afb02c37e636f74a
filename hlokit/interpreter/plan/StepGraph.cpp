#include "hlokit/interpreter/plan/StepGraph.h"

#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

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

} // namespace hlokit
