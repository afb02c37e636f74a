// Ops that take their sizes as operands.

#include "hlokit/ir/Constants.h"
#include "hlokit/rewrite/Retype.h"
#include "hlokit/transforms/shapes/StaticForms.h"
#include "hlokit/transforms/simplify/RuleSet.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// Their last operand is the shape of their result.
bool takesShape(Operation *op) {
  return isa_and_present<DynamicBroadcastInDimOp, DynamicIotaOp, DynamicReshapeOp>(op);
}

/// Sizes that disagree are an error only if the op is ever run.
bool verifiesQuietly(Operation *op) {
  uint64_t thread = llvm::get_threadid();
  ScopedDiagnosticHandler quiet(
      op->getContext(), [=](Diagnostic &) { return success(llvm::get_threadid() == thread); });
  return succeeded(op->getName().verifyInvariants(op));
}

/// The sizes may follow from the operands or from the result's type.
Value takeStaticForm(Operation *op, RuleBuilder &builder) {
  Value result = op->getResult(0);
  if (takesShape(op)) {
    SmallVector<Value> operands(op->getOperands());
    std::optional<SmallVector<int64_t>> sizes;
    if (hasStaticShape(result))
      sizes.emplace(shapeOf(result));
    else if (constantOf(operands.back()))
      sizes = constantIntegers(operands.back());
    if (!sizes || llvm::any_of(*sizes, [](int64_t size) { return size < 0; }))
      return {};
    operands.back() = builder.emit<ConstantOp>(Attribute(builder.getI64TensorAttr(*sizes)));
    op = builder.remake(op, operands, *sizes).getDefiningOp();
  }
  Operation *made = shapes::createStaticForm(op);
  if (op != result.getDefiningOp())
    op->erase();
  if (!made || !verifiesQuietly(made))
    return {};
  return retype(builder, made->getResult(0), result.getType());
}

/// Whether `sizes` holds the shape of `value`.
bool hasShape(Value value, Value sizes, int depth = 8) {
  if (auto read = producer<shape::ShapeOfOp>(sizes); read && read.getArg() == value)
    return true;
  Operation *op = producer(value);
  if (takesShape(op))
    return isSameValue(op->getOperands().back(), sizes);
  if (!op || !op->hasTrait<Pointwise>() || depth == 0)
    return false;
  // The middle operand of a `select` or a `clamp` is never a scalar beside larger ones.
  return hasShape(op->getOperand(op->getNumOperands() == 3), sizes, depth - 1);
}

/// A reshape or a broadcast to the shape that the operand has.
Value keepsShape(Operation *op, RuleBuilder &builder) {
  Value source = op->getOperand(0), result = op->getResult(0);
  if (!haveCompatibleShapes(source.getType(), result.getType()))
    return {};
  auto broadcast = dyn_cast<DynamicBroadcastInDimOp>(op);
  if (broadcast && !llvm::is_sorted(broadcast.getBroadcastDimensions()))
    return {};
  auto kept = broadcast ? broadcast.getKnownNonexpandingDimensions() : std::nullopt;
  if ((kept && kept->size() == shapeOf(source).size()) || hasShape(source, op->getOperand(1)))
    return retype(builder, source, result.getType());
  return {};
}

Value mergeDynamicBroadcasts(DynamicBroadcastInDimOp op, RuleBuilder &builder) {
  Operation *inner = producer(op.getOperand());
  if (!isa_and_present<BroadcastInDimOp, DynamicBroadcastInDimOp>(inner))
    return {};
  auto places = llvm::map_to_vector(
      inner->getAttrOfType<DenseI64ArrayAttr>("broadcast_dimensions").asArrayRef(),
      [&](int64_t d) { return op.getBroadcastDimensions()[d]; });
  auto merged = builder.emit<DynamicBroadcastInDimOp>(op.getType(), inner->getOperand(0),
                                                      op.getOutputDimensions(),
                                                      builder.getDenseI64ArrayAttr(places));
  return verifiesQuietly(merged) ? merged : Value();
}

Value shapeOfSizedOp(shape::ShapeOfOp op, RuleBuilder &) {
  Operation *sized = producer(op.getArg());
  return takesShape(sized) ? sized->getOperands().back() : Value();
}

} // namespace

void addDynamicRules(RuleSet &rules) {
  rules.add<DynamicBroadcastInDimOp, DynamicReshapeOp>(keepsShape);
  rules.add(mergeDynamicBroadcasts);
  rules.add<DynamicBroadcastInDimOp, DynamicConvOp, DynamicGatherOp, DynamicIotaOp, DynamicPadOp,
            DynamicReshapeOp, RealDynamicSliceOp>(takeStaticForm);
  rules.add(shapeOfSizedOp);
}

} // namespace hlokit::simplify
