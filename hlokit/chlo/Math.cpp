#include "hlokit/chlo/Families.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::chlo {

bool isTensorOfAnyRank(Type type, unsigned kinds) {
  if (auto unranked = dyn_cast<UnrankedTensorType>(type))
    return stablehlo::elementKind(unranked.getElementType()) & kinds;
  return stablehlo::isTensorOf(type, kinds);
}

FailureOr<Type> withElement(const Rules &rules, Type like, Type element) {
  if (auto ranked = dyn_cast<RankedTensorType>(like))
    return Type(tensorOf(extentsOf(ranked), element));
  if (isa<UnrankedTensorType>(like))
    return Type(UnrankedTensorType::get(element));
  return rules.broken("", "the operand must be a tensor, but is ", like);
}

LogicalResult inferCommonType(const Rules &rules, ValueRange operands,
                              SmallVectorImpl<Type> &types) {
  TypeRange given = operands.getTypes();
  HLOKIT_TRY(rules.sameBaselineElement("", "the operands", given));
  auto ranked = llvm::filter_to_vector<2>(given, llvm::IsaPred<RankedTensorType>);
  if (ranked.size() < 2) {
    types.push_back(ranked.empty() ? given.front() : ranked.front());
    return success();
  }
  FailureOr<Extents> extents = rules.sameShape("", "the operands", ranked);
  HLOKIT_TRY(extents);
  types.push_back(tensorOf(*extents, getElementTypeOrSelf(given.front())));
  return success();
}

LogicalResult inferBooleans(const Rules &rules, Value operand, SmallVectorImpl<Type> &types) {
  FailureOr<Type> type =
      withElement(rules, operand.getType(), IntegerType::get(operand.getContext(), 1));
  HLOKIT_TRY(type);
  types.push_back(*type);
  return success();
}

} // namespace mlir::chlo
