// Reductions that have little or nothing to combine.

#include "hlokit/analysis/Reducers.h"
#include "hlokit/ir/Regions.h"
#include "hlokit/transforms/simplify/Identities.h"
#include "hlokit/transforms/simplify/Layouts.h"
#include "hlokit/transforms/simplify/Zeros.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// The one commutative op of a static reduction that works in the type of its input.
Operation *plainCombiner(ReduceOp op) {
  Value input = op.getInputs()[0], result = op.getResult(0);
  Type element = getElementTypeOrSelf(result);
  bool isPlain = hasStaticShape(input) && hasStaticShape(result) && elementCount(input) != 0 &&
                 getElementTypeOrSelf(input) == element &&
                 op.getInitValues()[0].getType() == scalarOf(element) &&
                 recognizeReducer(op.getBody());
  return isPlain ? producer(combiningOp(op.getBody())->getResult(0)) : nullptr;
}

Value reduceSingleElements(ReduceOp op, RuleBuilder &builder) {
  Value input = op.getInputs()[0], start = op.getInitValues()[0], result = op.getResult(0);
  Operation *combiner = elementCount(input) == elementCount(result) ? plainCombiner(op) : nullptr;
  if (!combiner || !(isNeutral(combiner, start) ||
                     (isa<AddOp>(combiner) && mayDropZero(result, input, start, builder.settings))))
    return {};
  return input.getType() == result.getType() ? input
                                             : builder.emit<ReshapeOp>(result.getType(), input);
}

/// The number of elements does not matter if they change nothing, or nothing after the first.
Value reduceSplat(ReduceOp op, RuleBuilder &builder) {
  Value input = op.getInputs()[0], start = op.getInitValues()[0];
  Operation *combiner = splatOf(start) ? plainCombiner(op) : nullptr;
  if (!combiner)
    return {};
  Type type = op.getResult(0).getType();
  if (isNeutral(combiner, input) || isAbsorbing(combiner, start))
    return builder.fill(start, type);
  if (!splatOf(input) || !isa<AndOp, MaxOp, MinOp, OrOp>(combiner))
    return {};
  return builder.fill(builder.remake(combiner, {start, builder.constant(splatOf(input), {})}, {}),
                      type);
}

/// Reduces the operand of a transposition or a reshape, if the same dimensions are then left.
Value reduceBeforeLayout(ReduceOp op, RuleBuilder &builder) {
  Operation *layout = producer(op.getInputs()[0]);
  if (!isa_and_present<ReshapeOp, TransposeOp>(layout) || !plainCombiner(op))
    return {};
  Value source = layout->getOperand(0);
  std::optional<Places> places = placesOf(layout);
  if (!places)
    return {};
  SmallVector<int64_t> reduced, left;
  for (auto [dimension, place] : llvm::enumerate(*places))
    if (place == kNowhere || llvm::is_contained(op.getDimensions(), place))
      reduced.push_back(dimension);
    else
      left.push_back(place);
  if (left.size() != shapeOf(op.getResult(0)).size() || !llvm::is_sorted(left))
    return {};
  auto made = cast<ReduceOp>(builder.remake(op, {source, op.getInitValues()[0]}));
  made.setDimensions(reduced);
  return made.getResult(0);
}

/// Results that the body does not compute: of no elements, of a value that it always returns, or
/// the same as an earlier result.
LogicalResult takeKnownResults(ReduceOp op, PatternRewriter &rewriter, const SimplifySettings &) {
  if (!hasStaticShape(op.getInputs()[0]))
    return failure();
  bool isEmpty = elementCount(op.getInputs()[0]) == 0, changed = false;
  Block &body = op.getBody().front();
  ValueRange finals = isEmpty ? op.getInitValues() : body.getTerminator()->getOperands();
  for (auto [result, last] : llvm::zip(op.getResults(), finals)) {
    if (result.use_empty() || !hasStaticShape(result) ||
        last.getType() != scalarOf(getElementTypeOrSelf(result)))
      continue;
    Value known = op.getResult(llvm::find(finals, last) - finals.begin());
    if (last.getParentBlock() != &body || constantOf(last)) {
      known = last.getParentBlock() == &body ? rewriter.clone(*last.getDefiningOp())->getResult(0)
                                             : last;
      if (known.getType() != result.getType())
        known = BroadcastInDimOp::create(rewriter, op.getLoc(), result.getType(), known,
                                         rewriter.getDenseI64ArrayAttr({}));
    }
    if (known != result && known.getType() == result.getType()) {
      rewriter.replaceAllUsesWith(result, known);
      changed = true;
    }
  }
  return success(changed);
}

/// Sorting at most one element.
LogicalResult sortNothing(SortOp op, PatternRewriter &rewriter, const SimplifySettings &) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  int64_t dimension = op.getDimension(), rank = shape.size();
  if ((shape[(dimension + rank) % rank] != 1 && !llvm::is_contained(shape, 0)) ||
      op->getOperandTypes() != op->getResultTypes() || !isMemoryEffectFree(op))
    return failure();
  rewriter.replaceOp(op, op.getInputs());
  return success();
}

LogicalResult takeEmptyResults(Operation *op, PatternRewriter &rewriter, const SimplifySettings &) {
  bool changed = false;
  for (Value result : op->getResults())
    if (Attribute empty = result.use_empty() ? nullptr : emptyConstant(result)) {
      rewriter.replaceAllUsesWith(result, ConstantOp::create(rewriter, op->getLoc(), empty));
      changed = true;
    }
  return success(changed);
}

} // namespace

void addReductionRules(RuleSet &rules) {
  rules.add(reduceSingleElements);
  rules.add(reduceSplat);
  rules.add(reduceBeforeLayout);
  rules.add<CaseOp, IfOp, MapOp, ReduceOp, ReduceWindowOp, ScatterOp, SelectAndScatterOp, SortOp,
            WhileOp>(takeEmptyResults);
  rules.add(takeKnownResults);
  rules.add(sortNothing);
}

} // namespace hlokit::simplify
