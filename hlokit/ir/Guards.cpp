#include "hlokit/ir/Guards.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace hlokit {

bool isGuard(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  if (!call || op->getNumResults() || !op->getNumOperands() ||
      !call.getCallee().starts_with(kGuard) || !op->hasAttrOfType<StringAttr>(kGuard))
    return false;
  return llvm::all_of(op->getOpOperands(), [](OpOperand &operand) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    return type && type.getRank() == 0 &&
           type.getElementType().isSignlessInteger(operand.getOperandNumber() ? 64 : 1);
  });
}

bool holdsGuards(Operation *op) {
  return op->walk([](func::CallOp call) { return WalkResult(failure(isGuard(call))); })
      .wasInterrupted();
}

std::string guardMessage(Operation *guard, ArrayRef<int64_t> numbers) {
  return fillMessage(guard->getAttrOfType<StringAttr>(kGuard), numbers);
}

std::string fillMessage(StringRef pattern, ArrayRef<int64_t> numbers) {
  std::string message;
  while (!pattern.empty()) {
    StringRef after = pattern;
    unsigned index = 0;
    if (after.consume_front("{") && !after.consumeInteger(10, index) && after.consume_front("}") &&
        index < numbers.size()) {
      message += std::to_string(numbers[index]);
      pattern = after;
    } else {
      message += pattern.front();
      pattern = pattern.drop_front();
    }
  }
  return message;
}

} // namespace hlokit
