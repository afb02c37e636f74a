#include "hlokit/transforms/shapes/Assertions.h"

#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/Constants.h"
#include "hlokit/rewrite/Erase.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/shapes/Sizes.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace shapes {
namespace {

std::optional<bool> conditionOf(Operation *assertion) {
  auto values =
      assertion->getNumOperands() ? constantIntegers(assertion->getOperand(0)) : std::nullopt;
  return values && values->size() == 1 ? std::optional(values->front() != 0) : std::nullopt;
}

/// The interpreter fills the sizes into the message.
void reportViolation(Operation *assertion) {
  Tensors operands;
  for (Value operand : assertion->getOperands())
    if (DenseElementsAttr constant = constantSizes(operand))
      operands.push_back(Tensor::fromAttribute(constant));
  if (operands.size() < assertion->getNumOperands() || succeeded(evaluate(assertion, operands)))
    emitError(assertion->getLoc(), "a shape assertion does not hold");
}

LogicalResult check(Operation *assertion) {
  std::optional<bool> holds = conditionOf(assertion);
  if (!holds)
    return emitError(assertion->getLoc(),
                     "the condition of this shape assertion is not a constant; give the arguments "
                     "static types and run --stablehlo-refine-shapes first");
  if (!*holds)
    reportViolation(assertion);
  return success(*holds);
}

} // namespace

bool isShapeAssertion(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return call && call.getCallTargetName() == "shape_assertion" && op->getNumResults() == 0;
}

void reportFirstViolation(ModuleOp module) {
  module.walk([](Operation *op) -> WalkResult {
    return isShapeAssertion(op) && conditionOf(op) == false ? check(op) : success();
  });
}

} // namespace shapes

#define GEN_PASS_DEF_STABLEHLOCHECKSHAPEASSERTIONSPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct CheckShapeAssertions : impl::StablehloCheckShapeAssertionsPassBase<CheckShapeAssertions> {
  using Base::Base;

  void runOnOperation() override {
    WalkResult result = getOperation().walk([&](CustomCallOp op) {
      if (!shapes::isShapeAssertion(op))
        return WalkResult::advance();
      if (enableShapeAssertions && failed(shapes::check(op)))
        return WalkResult::interrupt();
      op.erase();
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace hlokit
