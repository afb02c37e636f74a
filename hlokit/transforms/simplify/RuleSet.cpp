#include "hlokit/transforms/simplify/RuleSet.h"

#include "hlokit/ir/Annotations.h"
#include "hlokit/transforms/simplify/Folder.h"
#include "hlokit/transforms/simplify/Handover.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// Replaces `op` by `values`, or else erases what was built for that, which follows `previous`.
bool commit(Operation *op, ValueRange values, Operation *previous, PatternRewriter &rewriter) {
  SmallVector<Operation *> built;
  for (Operation *each = op->getPrevNode(); each != previous; each = each->getPrevNode())
    built.push_back(each);
  if (values.empty() || values.getTypes() != op->getResultTypes() ||
      !handOverAttributes(op, values, built, rewriter)) {
    for (Operation *each : built)
      each->erase();
    return false;
  }
  // Last first, since the driver's worklist is a stack.
  if (OpBuilder::Listener *listener = rewriter.getListener())
    for (Operation *each : built)
      each->walk([&](Operation *nested) { listener->notifyOperationInserted(nested, {}); });
  rewriter.replaceOp(op, values);
  return true;
}

} // namespace

Operation *RuleBuilder::remake(Operation *op, ValueRange operands) {
  Operation *copy = clone(*op);
  copy->setOperands(operands);
  copy->removeDiscardableAttr(kSdyShardingRule);
  return copy;
}

Value RuleBuilder::remake(Operation *op, ValueRange operands, ArrayRef<int64_t> shape) {
  Value result = remake(op, operands)->getResult(0);
  result.setType(RankedTensorType::get(shape, getElementTypeOrSelf(result)));
  return result;
}

Value RuleBuilder::constant(SplatElementsAttr splat, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, splat.getElementType());
  return emit<ConstantOp>(Attribute(splat.resizeSplat(type)));
}

Value RuleBuilder::fill(Value scalar, Type type) {
  if (scalar.getType() == type)
    return scalar;
  return emit<BroadcastInDimOp>(type, scalar, getDenseI64ArrayAttr({}));
}

RuleSet::RuleSet(MLIRContext *context, const SimplifySettings &settings, PatternBenefit benefit)
    : RewritePattern(MatchAnyOpTypeTag(), benefit, context), settings(settings) {}

// The driver comes back to an op after each change in its regions, but not to its terminator. So
// an edit, which may read all of the regions, waits for the end of the last one.
LogicalResult RuleSet::editParent(Operation *end, PatternRewriter &rewriter) const {
  Operation *op = end->getParentOp();
  auto found = edits.find(op->getName().getTypeID());
  if (found == edits.end() || end->getParentRegion() != &op->getRegions().back() || isAnnotated(op))
    return failure();
  rewriter.setInsertionPoint(op);
  return success(llvm::any_of(
      found->second, [&](const AnyEdit &edit) { return succeeded(edit(op, rewriter, settings)); }));
}

LogicalResult RuleSet::matchAndRewrite(Operation *op, PatternRewriter &rewriter) const {
  if (isa<ReturnOp>(op))
    return editParent(op, rewriter);
  if (op->getNumResults() == 0 || isa<ConstantOp>(op))
    return failure();
  Operation *previous = op->getPrevNode();
  RuleBuilder builder(op, settings);
  if (folds) {
    SmallVector<Value, 2> constants;
    for (auto [elements, type] : llvm::zip(foldConstants(op, settings), op->getResultTypes()))
      constants.push_back(builder.emit<ConstantOp>(type, elements));
    if (commit(op, constants, previous, rewriter))
      return success();
  }
  if (op->getNumResults() != 1 || computesQuantized(op))
    return failure();
  auto applies = [&](const AnyRule &rule) {
    Value value = rule(op, builder);
    return commit(op, value ? ValueRange(value) : ValueRange(), previous, rewriter);
  };
  auto own = rules.find(op->getName().getTypeID());
  return success(llvm::any_of(generalRules, applies) ||
                 (own != rules.end() && llvm::any_of(own->second, applies)));
}

} // namespace hlokit::simplify
