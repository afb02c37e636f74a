#include "hlokit/analysis/Uses.h"

using namespace mlir;

namespace hlokit {

void forEachCapture(Operation *op, function_ref<void(OpOperand &)> visit) {
  SmallPtrSet<Block *, 8> inside;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    if (nested != op)
      for (OpOperand &use : nested->getOpOperands())
        if (!inside.contains(use.get().getParentBlock()))
          visit(use);
    for (Region &region : nested->getRegions())
      for (Block &block : region)
        inside.insert(&block);
  });
}

void forEachInput(Operation *op, function_ref<void(Value)> visit) {
  for (Value operand : op->getOperands())
    visit(operand);
  if (op->getNumRegions() != 0)
    forEachCapture(op, [&](OpOperand &use) { visit(use.get()); });
}

} // namespace hlokit
