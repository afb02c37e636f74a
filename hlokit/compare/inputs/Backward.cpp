#include "hlokit/compare/inputs/Backward.h"

#include "hlokit/analysis/Factors.h"
#include "hlokit/compare/watch/Flat.h"
#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// The values whose elements this one is a selection of.
SmallVector<Value, 2> elementSources(Value value) {
  Operation *op = value.getDefiningOp();
  if (isLayout(op) || isa_and_present<ConvertOp, SliceOp, DynamicSliceOp, RealDynamicSliceOp,
                                      ReverseOp, GatherOp, DynamicGatherOp, PadOp>(op))
    return {op->getOperand(0)};
  if (isa_and_present<ConcatenateOp>(op))
    return op->getOperands();
  if (isa_and_present<SelectOp>(op))
    return op->getOperands().drop_front();
  if (isa_and_present<DynamicUpdateSliceOp>(op))
    return op->getOperands().take_front(2);
  return forwardedTo(value);
}

/// Visits each value once, from `start` on. `visit` appends those to go on with.
void walkBack(Value start, DenseSet<Value> &seen,
              function_ref<void(Value, SmallVectorImpl<Value> &)> visit) {
  for (SmallVector<Value> pending{start}; !pending.empty();)
    if (Value value = pending.pop_back_val(); seen.insert(value).second)
      visit(value, pending);
}

/// For `select(i < 0, i + n, i)`, by which negative indices count from the end, gives i.
Value wrappedIndex(Value value) {
  auto select = value.getDefiningOp<SelectOp>();
  auto test = select ? select.getPred().getDefiningOp<CompareOp>() : nullptr;
  bool wraps = test && test.getComparisonDirection() == ComparisonDirection::LT &&
               splatValue(test.getRhs()) == 0 && test.getLhs() == select.getOnFalse() &&
               select.getOnTrue().getDefiningOp<AddOp>();
  return wraps ? select.getOnFalse() : nullptr;
}

/// The least and the greatest element of a constant or an iota.
std::optional<IntegerRange> knownRange(Value value) {
  if (std::optional<double> constant = splatValue(value))
    return IntegerRange{*constant, *constant};
  if (std::optional<int64_t> length = iotaLength(value))
    return IntegerRange{0, *length - 1.0};
  return std::nullopt;
}

using RangeOfValue = std::pair<Value, IntegerRange>;

/// What the operands of `value` must be for it to lie in `range`.
SmallVector<RangeOfValue> operandRanges(Value value, IntegerRange range) {
  auto with = [&](double low, double high) {
    return IntegerRange{low, high, range.isBelowDynamicSize};
  };
  if (Value index = wrappedIndex(value))
    return {{index, range.low == 0 && std::isfinite(range.high) ? with(-range.high - 1, range.high)
                                                                : range}};
  Operation *op = value.getDefiningOp();
  if (isa_and_present<AddOp, SubtractOp, MulOp>(op)) {
    Value x = op->getOperand(0), other = op->getOperand(1);
    if (!isa<SubtractOp>(op) && knownRange(x))
      std::swap(x, other);
    std::optional<IntegerRange> known = knownRange(other);
    if (!known) {
      IntegerRange half = with(std::ceil(range.low / 2), std::floor(range.high / 2));
      return {{x, isa<AddOp>(op) ? half : range}, {other, isa<AddOp>(op) ? half : range}};
    }
    if (isa<AddOp>(op))
      return {{x, with(range.low - known->low, range.high - known->high)}};
    if (isa<SubtractOp>(op))
      return {{x, with(range.low + known->high, range.high + known->low)}};
    if (known->high <= 0)
      return {};
    return {{x, with(std::ceil(range.low / known->high), std::floor(range.high / known->high))}};
  }
  if (auto reduce = dyn_cast_if_present<ReduceOp>(op))
    if (isa<MinOp, MaxOp>(reduce.getBody().front().front()))
      return {{op->getOperand(0), range}};
  return llvm::map_to_vector(elementSources(value),
                             [&](Value source) { return RangeOfValue(source, range); });
}

/// For `x direction bound`. Without a bound, it is taken for the size that x must stay below.
IntegerRange rangeWhere(ComparisonDirection direction, std::optional<double> bound,
                        bool isMirrored) {
  using enum ComparisonDirection;
  bool isStrict = direction == LT || direction == GT;
  if (direction == NE || (direction == EQ && !bound))
    return {};
  if (direction == EQ)
    return {*bound, *bound};
  if ((direction == LT || direction == LE) != isMirrored)
    return {-INFINITY, bound ? *bound - isStrict : INFINITY, !bound};
  return {bound ? *bound + isStrict : 0};
}

} // namespace

Value plainSource(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    bool forwards = !op->getNumRegions() && !forwardedTo(value).empty();
    if (!forwards && !isLayout(op) && !isa<ConvertOp>(op))
      break;
    value = forwards ? forwardedTo(value)[0] : op->getOperand(0);
  }
  return value;
}

std::optional<int64_t> iotaLength(Value value) {
  auto iota = plainSource(value).getDefiningOp<IotaOp>();
  if (!iota || !tensorType(iota).hasStaticShape())
    return std::nullopt;
  return tensorType(iota).getDimSize(iota.getIotaDimension());
}

InputNeeds *NeedsTracer::needsOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == entry ? &arguments[argument.getArgNumber()] : nullptr;
}

InputNeeds *NeedsTracer::argumentBehind(Value value) {
  // A loop over layers takes a slice of weights that it carries unchanged.
  for (int steps = 0; steps < 8 && !needsOf(value = plainSource(value)); ++steps) {
    Operation *op = value.getDefiningOp();
    if (isa_and_present<SliceOp, DynamicSliceOp, ReverseOp>(op))
      value = op->getOperand(0);
    else if (SmallVector<Value, 2> from = forwardedTo(value);
             !op && !from.empty() && (from.size() == 1 || from[1] == value))
      value = from[0];
  }
  return needsOf(value);
}

void NeedsTracer::needPositive(Value start) {
  walkBack(start, positive, [&](Value value, SmallVectorImpl<Value> &next) {
    if (InputNeeds *needs = needsOf(value))
      needs->isPositive = true;
    Operation *op = value.getDefiningOp();
    if (isa_and_present<SubtractOp>(op) && splatValue(op->getOperand(0)) > 0)
      need(op->getOperand(1), &InputNeeds::isWithinOne);
    else if (isa_and_present<MulOp>(op) &&
             plainSource(op->getOperand(0)) == plainSource(op->getOperand(1)))
      return;
    else if (isa_and_present<AddOp, MulOp, DivOp, MinOp, TanhOp, CbrtOp>(op))
      llvm::append_range(next, op->getOperands());
    else if (isa_and_present<ReduceOp, ReduceWindowOp>(op))
      next.push_back(op->getOperand(0));
    else
      llvm::append_range(next, elementSources(value));
  });
}

void NeedsTracer::need(Value start, bool InputNeeds::*flag) {
  DenseSet<Value> seen;
  walkBack(start, seen, [&](Value value, SmallVectorImpl<Value> &next) {
    if (InputNeeds *needs = needsOf(value))
      needs->*flag = true;
    if (Operation *op = value.getDefiningOp();
        isa_and_present<AddOp, MulOp, DivOp, NegOp, AbsOp>(op))
      llvm::append_range(next, op->getOperands());
    else
      llvm::append_range(next, elementSources(value));
  });
}

void NeedsTracer::needRange(Value start, IntegerRange whole, bool InputNeeds::*flag) {
  DenseSet<Value> seen;
  for (SmallVector<RangeOfValue> pending{{start, whole}}; !pending.empty();) {
    auto [value, range] = pending.pop_back_val();
    if (InputNeeds *needs = needsOf(value)) {
      needs->narrow(range);
      if (flag)
        needs->*flag = true;
    } else if (getElementTypeOrSelf(value).isInteger() && seen.insert(value).second) {
      llvm::append_range(pending, operandRanges(value, range));
    }
  }
}

void NeedsTracer::needTrue(Value condition) {
  DenseSet<Value> seen;
  walkBack(condition, seen, [&](Value value, SmallVectorImpl<Value> &next) {
    Operation *op = plainSource(value).getDefiningOp();
    if (isa_and_present<AndOp>(op))
      llvm::append_range(next, op->getOperands());
    else if (auto all = dyn_cast_if_present<ReduceOp>(op);
             all && isa<AndOp>(all.getBody().front().front()))
      next.push_back(op->getOperand(0));
    else if (auto test = dyn_cast_if_present<CompareOp>(op))
      for (bool isMirrored : {false, true}) {
        Value x = op->getOperand(isMirrored);
        IntegerRange range = rangeWhere(test.getComparisonDirection(),
                                        splatValue(op->getOperand(!isMirrored)), isMirrored);
        if (getElementTypeOrSelf(x).isInteger())
          needRange(x, range);
        else if (range.low >= 0)
          needPositive(x);
      }
  });
}

} // namespace hlokit
