#include "hlokit/transforms/simplify/Values.h"

#include "hlokit/analysis/Factors.h"
#include "hlokit/ir/Annotations.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {

bool movesElements(Operation *op) {
  return isLayout(op) || isa<ConcatenateOp, DynamicSliceOp, DynamicUpdateSliceOp, GatherOp, PadOp,
                             RealDynamicSliceOp, ReverseOp, SelectOp, SliceOp>(op);
}

OperandRange movedOperands(Operation *op) {
  if (isa<ConcatenateOp>(op))
    return op->getOperands();
  if (isa<SelectOp>(op))
    return op->getOperands().drop_front();
  return op->getOperands().take_front(isa<DynamicUpdateSliceOp, PadOp>(op) ? 2 : 1);
}

bool computesQuantized(Operation *op) {
  if (!movesElements(op))
    return llvm::any_of(op->getResultTypes(), isQuantized) ||
           llvm::any_of(op->getOperandTypes(), isQuantized);
  Type element = getElementTypeOrSelf(op->getResult(0));
  auto differs = [&](Value operand) { return getElementTypeOrSelf(operand) != element; };
  return isQuantized(element) &&
         (elementKind(element) == Elements::PerAxis || llvm::any_of(movedOperands(op), differs));
}

Operation *producer(Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->getNumResults() == 1 && !isAnnotated(op) && !computesQuantized(op) ? op
                                                                                      : nullptr;
}

bool isSameValue(Value a, Value b) {
  if (a == b || a.getType() != b.getType())
    return a == b;
  ElementsAttr constant = constantOf(a);
  return constant && constant == constantOf(b);
}

bool hasOneUser(Value value) { return !value.use_empty() && llvm::all_equal(value.getUsers()); }

bool hasStaticShape(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape();
}

int64_t elementCount(Value value) {
  return hasStaticShape(value) ? checkedProduct(shapeOf(value)).value_or(INT64_MAX) : INT64_MAX;
}

bool holds(Value value, unsigned elementKinds) { return isTensorOf(value.getType(), elementKinds); }

ArrayRef<int64_t> shapeOf(Value value) { return tensorType(value).getShape(); }

} // namespace hlokit::simplify
