// Algebra on elementwise ops. All of it holds for NaN and infinity, and for integers that wrap.

#include "hlokit/transforms/simplify/Zeros.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

using enum ComparisonDirection;

/// The relation that holds with the operands exchanged.
ComparisonDirection mirrored(ComparisonDirection direction) {
  return direction == LT   ? GT
         : direction == GT ? LT
         : direction == LE ? GE
         : direction == GE ? LE
                           : direction;
}

/// The relation that holds where this one does not, if there is no NaN.
ComparisonDirection opposite(ComparisonDirection direction) {
  return direction == EQ   ? NE
         : direction == NE ? EQ
         : direction == LT ? GE
         : direction == GE ? LT
         : direction == GT ? LE
                           : GT;
}

Value constantToTheRight(Operation *op, RuleBuilder &builder) {
  Value left = op->getOperand(0), right = op->getOperand(1);
  if (!constantOf(left) || constantOf(right))
    return {};
  Operation *swapped = builder.remake(op, {right, left});
  if (auto compare = dyn_cast<CompareOp>(swapped))
    compare.setComparisonDirection(mirrored(compare.getComparisonDirection()));
  return swapped->getResult(0);
}

/// `(x + 1) + 2` is `x + (1 + 2)`, for the folder to finish. Floats could overflow differently.
Value joinConstants(Operation *op, RuleBuilder &builder) {
  auto isSplat = [](Value value) { return constantOf(value) && integerOf(value); };
  Operation *inner = isSplat(op->getOperand(1)) ? producer(op->getOperand(0)) : nullptr;
  if (!inner || inner->getName() != op->getName() || !inner->hasOneUse() ||
      !isSplat(inner->getOperand(1)) || !hasStaticShape(op->getResult(0)))
    return {};
  Value both =
      builder.remake(inner, {inner->getOperand(1), op->getOperand(1)}, shapeOf(op->getResult(0)));
  return builder.remake(op, {inner->getOperand(0), both})->getResult(0);
}

/// `x + -y` is `x - y`, and `x - -y` is `x + y`.
Value absorbNegation(Operation *op, RuleBuilder &builder) {
  Value left = op->getOperand(0), right = op->getOperand(1);
  if (isa<AddOp>(op) && !producer<NegOp>(right))
    std::swap(left, right);
  auto negation = producer<NegOp>(right);
  // One float type has no sign.
  if (!negation || isa<Float8E8M0FNUType>(getElementTypeOrSelf(right)))
    return {};
  Type type = op->getResult(0).getType();
  if (isa<AddOp>(op))
    return builder.emit<SubtractOp>(type, left, negation.getOperand());
  return builder.emit<AddOp>(type, left, negation.getOperand());
}

Value addZero(AddOp op, RuleBuilder &builder) {
  for (unsigned side : {0, 1})
    if (mayDropZero(op, op->getOperand(side), op->getOperand(1 - side), builder.settings))
      return op->getOperand(side);
  return {};
}

Value negateComparison(NotOp op, RuleBuilder &builder) {
  auto compare = producer<CompareOp>(op.getOperand());
  if (!compare || !compare->hasOneUse())
    return {};
  ComparisonDirection direction = compare.getComparisonDirection();
  if (direction != EQ && direction != NE && !comparesIntegers(compare))
    return {};
  auto negated = cast<CompareOp>(builder.remake(compare, compare->getOperands()));
  negated.setComparisonDirection(opposite(direction));
  return negated;
}

Value selectOnNegation(SelectOp op, RuleBuilder &builder) {
  auto broadcast = producer<BroadcastInDimOp>(op.getPred());
  auto negation = producer<NotOp>(broadcast ? broadcast.getOperand() : op.getPred());
  if (!negation || (broadcast && !broadcast->hasOneUse()) ||
      negation.getOperand().getType() != negation.getType())
    return {};
  Value condition = negation.getOperand();
  if (broadcast)
    condition = builder.remake(broadcast, condition)->getResult(0);
  return builder.remake(op, {condition, op.getOnFalse(), op.getOnTrue()})->getResult(0);
}

/// Not for floats: `maximum` gives a NaN from either side, and the selection from only one.
Value selectExtreme(SelectOp op, RuleBuilder &builder) {
  auto compare = producer<CompareOp>(op.getPred());
  if (!compare || !comparesIntegers(compare))
    return {};
  ComparisonDirection direction = compare.getComparisonDirection();
  Value yes = op.getOnTrue(), no = op.getOnFalse();
  if (isSameValue(compare.getLhs(), no) && isSameValue(compare.getRhs(), yes))
    direction = mirrored(direction);
  else if (!isSameValue(compare.getLhs(), yes) || !isSameValue(compare.getRhs(), no))
    return {};
  if (direction == EQ || direction == NE)
    return direction == EQ ? no : yes;
  if (direction == GT || direction == GE)
    return builder.emit<MaxOp>(op.getType(), yes, no);
  return builder.emit<MinOp>(op.getType(), yes, no);
}

/// The first of two conversions goes if it loses nothing.
Value mergeConversions(ConvertOp op, RuleBuilder &builder) {
  auto inner = producer<ConvertOp>(op.getOperand());
  if (!inner)
    return {};
  Type from = getElementTypeOrSelf(inner.getOperand()), to = getElementTypeOrSelf(op.getType());
  Type through = getElementTypeOrSelf(inner.getType());
  // What does not fit an integer is clamped if it is a float, but cut off if it is an integer.
  bool mayOverflow = isa<IntegerType>(from) && isa<FloatType>(through) &&
                     (elementKind(to) & Elements::Integer) && !holdsAllOf(to, from);
  if (!holdsAllOf(through, from) || mayOverflow ||
      !haveCompatibleShapes(inner.getOperand().getType(), op.getType()))
    return {};
  return builder.remake(op, inner.getOperand())->getResult(0);
}

} // namespace

void addArithmeticRules(RuleSet &rules) {
  rules.add(addZero);
  rules.add<AddOp, SubtractOp>(absorbNegation);
  rules.add<AddOp, AndOp, CompareOp, MaxOp, MinOp, MulOp, OrOp, XorOp>(constantToTheRight);
  rules.add<AddOp, AndOp, MaxOp, MinOp, MulOp, OrOp, XorOp>(joinConstants);
  rules.add(negateComparison);
  rules.add(selectOnNegation);
  rules.add(selectExtreme);
  rules.add(mergeConversions);
}

} // namespace hlokit::simplify
