// Concatenations and padding.

#include "hlokit/transforms/simplify/RuleSet.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// Whether `part` is a concatenation that the one along `dimension` which uses it can take over.
ConcatenateOp nestedIn(Value part, uint64_t dimension) {
  auto inner = producer<ConcatenateOp>(part);
  return inner && inner.getDimension() == dimension && inner->hasOneUse() &&
                 inner->getBlock() == part.user_begin()->getBlock()
             ? inner
             : nullptr;
}

/// One value for two that are side by side: equal splats, or neighbouring slices of one tensor.
Value joinParts(Value first, Value second, uint64_t dimension, RuleBuilder &builder) {
  if (!hasStaticShape(first) || !hasStaticShape(second))
    return {};
  if (SplatElementsAttr a = splatOf(first), b = splatOf(second);
      a && b && a.getRawData() == b.getRawData()) {
    SmallVector<int64_t> shape(shapeOf(first));
    shape[dimension] += shapeOf(second)[dimension];
    return builder.constant(a, shape);
  }
  auto a = producer<SliceOp>(first), b = producer<SliceOp>(second);
  if (!a || !b || a.getOperand() != b.getOperand() || a.getStrides() != b.getStrides() ||
      a.getStrides()[dimension] != 1)
    return {};
  SmallVector<int64_t> next(a.getStartIndices()), limits(a.getLimitIndices());
  next[dimension] = std::exchange(limits[dimension], b.getLimitIndices()[dimension]);
  if (b.getStartIndices() != ArrayRef(next))
    return {};
  return builder.emit<SliceOp>(a.getOperand(), a.getStartIndices(), limits, a.getStrides());
}

/// Flattens nested concatenations, drops empty parts and joins those that are one.
Value tidyConcatenation(ConcatenateOp op, RuleBuilder &builder) {
  uint64_t dimension = op.getDimension();
  // Only the outermost of a chain does this, or each would copy the parts of the one before.
  if (op->hasOneUse())
    if (auto user = dyn_cast<ConcatenateOp>(*op->user_begin()))
      if (nestedIn(op, user.getDimension()) && producer(user))
        return {};
  SmallVector<Value> parts, pending(llvm::reverse(op.getInputs()));
  while (!pending.empty()) {
    Value part = pending.pop_back_val();
    if (ConcatenateOp inner = nestedIn(part, dimension))
      llvm::append_range(pending, llvm::reverse(inner.getInputs()));
    else if (shapeOf(part)[dimension] == 0)
      continue;
    else if (Value both =
                 parts.empty() ? Value() : joinParts(parts.back(), part, dimension, builder))
      parts.back() = both;
    else
      parts.push_back(part);
  }
  if (parts.empty() || llvm::equal(parts, op.getInputs()))
    return {};
  return parts.size() == 1 ? parts[0] : builder.remake(op, parts)->getResult(0);
}

Value padOfNothing(PadOp op, RuleBuilder &builder) {
  if (elementCount(op.getOperand()) != 0 || !hasStaticShape(op))
    return {};
  return builder.fill(op.getPaddingValue(), op.getType());
}

/// What the first has cut off cannot be put back, and the second must add nothing between elements.
Value padOfPad(PadOp op, RuleBuilder &builder) {
  auto inner = producer<PadOp>(op.getOperand());
  auto isNegative = [](int64_t amount) { return amount < 0; };
  if (!inner || !isSameValue(inner.getPaddingValue(), op.getPaddingValue()) ||
      !hasStaticShape(inner.getOperand()) || !hasStaticShape(op.getOperand()) ||
      llvm::any_of(inner.getEdgePaddingLow(), isNegative) ||
      llvm::any_of(inner.getEdgePaddingHigh(), isNegative) ||
      llvm::any_of(op.getInteriorPadding(), [](int64_t amount) { return amount != 0; }))
    return {};
  SmallVector<int64_t> low(op.getEdgePaddingLow()), high(op.getEdgePaddingHigh());
  for (size_t d : llvm::seq(low.size()))
    if (llvm::AddOverflow(low[d], inner.getEdgePaddingLow()[d], low[d]) ||
        llvm::AddOverflow(high[d], inner.getEdgePaddingHigh()[d], high[d]))
      return {};
  return builder.emit<PadOp>(op.getType(), inner.getOperand(), op.getPaddingValue(), low, high,
                             inner.getInteriorPadding());
}

} // namespace

void addJoinRules(RuleSet &rules) {
  rules.add(tidyConcatenation);
  rules.add(padOfNothing);
  rules.add(padOfPad);
}

} // namespace hlokit::simplify
