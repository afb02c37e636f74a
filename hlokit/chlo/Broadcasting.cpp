#include "hlokit/chlo/Families.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::chlo {
namespace {

std::optional<Extent> broadcastExtent(Extent a, Extent b) {
  if (a.size == 1 || b.size == 1)
    return a.size == 1 ? b : a;
  if (a.isStatic() && b.isStatic() && a.size != b.size)
    return std::nullopt;
  // A dynamic size may turn out to be 1, so its bound says nothing of the other.
  return a.isStatic() ? a : b.isStatic() ? b : stablehlo::leastSpecific(a, b);
}

LogicalResult appendBroadcastType(const Rules &rules, Type lhs, Type rhs,
                                  std::optional<ArrayRef<int64_t>> dims, Type element,
                                  SmallVectorImpl<Type> &types) {
  if (!isa<RankedTensorType>(lhs) || !isa<RankedTensorType>(rhs)) {
    types.push_back(UnrankedTensorType::get(element));
    return success();
  }
  Extents result = extentsOf(cast<RankedTensorType>(lhs));
  Extents smaller = extentsOf(cast<RankedTensorType>(rhs));
  if (smaller.size() > result.size())
    std::swap(result, smaller);
  auto targets = llvm::to_vector(llvm::seq<int64_t>(result.size() - smaller.size(), result.size()));
  if (dims && smaller.size() != result.size()) {
    HLOKIT_TRY(rules.count("", "broadcast_dimensions", dims->size(), smaller.size()));
    HLOKIT_TRY(rules.inRange("", "broadcast_dimensions", *dims, result.size()));
    HLOKIT_TRY(rules.unique("", "broadcast_dimensions", *dims));
    targets.assign(dims->begin(), dims->end());
  }
  for (auto [extent, target] : llvm::zip(smaller, targets)) {
    std::optional<Extent> common = broadcastExtent(result[target], extent);
    if (!common)
      return rules.broken("", lhs, " and ", rhs, " do not broadcast to one shape");
    result[target] = *common;
  }
  types.push_back(tensorOf(result, element));
  return success();
}

template <typename Adaptor>
LogicalResult inferWithElement(const Rules &rules, Adaptor op, Type element,
                               SmallVectorImpl<Type> &types) {
  HLOKIT_TRY(rules.sameBaselineElement("", "the operands", op.getOperands().getTypes()));
  return appendBroadcastType(rules, op.getLhs().getType(), op.getRhs().getType(),
                             op.getBroadcastDimensions(), element, types);
}

} // namespace

LogicalResult inferBroadcast(const Rules &rules, Type lhs, Type rhs,
                             std::optional<ArrayRef<int64_t>> dims, SmallVectorImpl<Type> &types) {
  HLOKIT_TRY(rules.sameBaselineElement("", "the operands", {lhs, rhs}));
  return appendBroadcastType(rules, lhs, rhs, dims, getElementTypeOrSelf(lhs), types);
}

LogicalResult BroadcastComplexOp::inferTypes(const Rules &rules, Adaptor op,
                                             SmallVectorImpl<Type> &types) {
  Type part = getElementTypeOrSelf(op.getLhs());
  if (!isa<Float32Type, Float64Type>(part))
    return rules.broken("", "the parts must be f32 or f64, but are ", part);
  return inferWithElement(rules, op, ComplexType::get(part), types);
}
LogicalResult BroadcastComplexOp::verify() { return verifyInferredTypes(*this, "", ""); }

void BroadcastCompareOp::build(OpBuilder &builder, OperationState &state, Value lhs, Value rhs,
                               DenseI64ArrayAttr dimensions, ComparisonDirection direction,
                               ComparisonType order) {
  MLIRContext *context = builder.getContext();
  build(builder, state, lhs, rhs, dimensions, ComparisonDirectionAttr::get(context, direction),
        order == ComparisonType::NOTYPE ? nullptr : ComparisonTypeAttr::get(context, order));
}

LogicalResult BroadcastCompareOp::inferTypes(const Rules &rules, Adaptor op,
                                             SmallVectorImpl<Type> &types) {
  return inferWithElement(rules, op, IntegerType::get(op.getLhs().getContext(), 1), types);
}
LogicalResult BroadcastCompareOp::verify() { return verifyInferredTypes(*this, "", ""); }

LogicalResult BroadcastSelectOp::inferTypes(const Rules &rules, Adaptor op,
                                            SmallVectorImpl<Type> &types) {
  SmallVector<Type, 1> choice;
  HLOKIT_TRY(inferBroadcast(rules, op.getOnTrue().getType(), op.getOnFalse().getType(),
                            std::nullopt, choice));
  return appendBroadcastType(rules, op.getPred().getType(), choice.front(), std::nullopt,
                             getElementTypeOrSelf(choice.front()), types);
}
LogicalResult BroadcastSelectOp::verify() { return verifyInferredTypes(*this, "", ""); }

} // namespace mlir::chlo
