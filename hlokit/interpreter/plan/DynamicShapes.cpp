#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/IRMapping.h"

#include <set>

using namespace mlir;

namespace hlokit {
namespace {

/// Verifies a copy of the op that uses no value of the program, which other threads may be reading.
void verifyWithShapes(Operation *op, ArrayRef<Tensor> operands) {
  auto lock = lockContext(op->getContext());

  Block standIns;
  IRMapping mapping;
  op->walk([&](Operation *user) {
    for (Value value : user->getOperands()) {
      Operation *owner = value.getParentRegion() ? value.getParentRegion()->getParentOp() : nullptr;
      if (!(owner && op->isAncestor(owner)) && !mapping.contains(value))
        mapping.map(value, standIns.addArgument(value.getType(), op->getLoc()));
    }
  });
  OwningOpRef<Operation *> copy = op->clone(mapping);
  for (OpOperand &use : copy->getOpOperands()) {
    Type type = use.get().getType();
    if (auto tensor = dyn_cast<TensorType>(type))
      use.set(standIns.addArgument(
          RankedTensorType::get(operands[0].shape, tensor.getElementType()), op->getLoc()));
    operands = operands.drop_front(leavesOf(type).size());
  }

  std::string message;
  ScopedDiagnosticHandler handler(op->getContext(),
                                  [&, thread = std::this_thread::get_id()](Diagnostic &diagnostic) {
                                    if (std::this_thread::get_id() != thread)
                                      return failure();
                                    if (message.empty())
                                      message = diagnostic.str();
                                    return success();
                                  });
  OperationName name = op->getName();
  if (succeeded(name.verifyInvariants(*copy)) && succeeded(name.verifyRegionInvariants(*copy)))
    return;
  StringRef reason = message;
  reason.consume_front(("'" + name.getStringRef() + "' op ").str());
  fail("is invalid for the shapes that it is run on: " + reason);
}

} // namespace

std::unique_lock<std::mutex> lockContext(MLIRContext *context) {
  if (context->isMultithreadingEnabled())
    return {};
  // A context has no room for a lock of ours, so its address picks one.
  static std::array<std::mutex, 64> mutexes;
  return std::unique_lock(mutexes[llvm::hash_value(context) % mutexes.size()]);
}

Step verifyingShapes(Operation *op, Step step) {
  struct Verified {
    std::mutex mutex;
    std::set<std::vector<int64_t>> shapes;
  };
  return [op, step = std::move(step), verified = std::make_shared<Verified>()](Call &call) {
    std::vector<int64_t> shapes;
    for (const Tensor &operand : call.operands) {
      shapes.push_back(operand.rank());
      llvm::append_range(shapes, operand.shape);
    }
    if (std::lock_guard lock(verified->mutex); !verified->shapes.contains(shapes)) {
      verifyWithShapes(op, call.operands);
      constexpr size_t remembered = 64;
      if (verified->shapes.size() == remembered)
        verified->shapes.clear();
      verified->shapes.insert(std::move(shapes));
    }
    step(call);
  };
}

} // namespace hlokit
