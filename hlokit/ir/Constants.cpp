#include "hlokit/ir/Constants.h"

#include "hlokit/ir/Annotations.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::stablehlo {

std::optional<SmallVector<int64_t>> integersOf(Attribute attribute) {
  // A splat can claim any number of elements.
  constexpr int64_t kMostElements = 1 << 24;
  auto elements = dyn_cast_if_present<DenseIntElementsAttr>(attribute);
  if (!elements ||
      checkedProduct(elements.getType().getShape()).value_or(INT64_MAX) > kMostElements)
    return std::nullopt;
  bool isUnsigned =
      elements.getElementType().isUnsignedInteger() || elements.getElementType().isInteger(1);
  SmallVector<int64_t> values;
  for (const APInt &value : elements)
    values.push_back((isUnsigned ? value.zextOrTrunc(64) : value.sextOrTrunc(64)).getSExtValue());
  return values;
}

std::optional<SmallVector<int64_t>> constantIntegers(Value value) {
  // The verifier may reach a user first, so the constant may itself be invalid.
  Operation *source = value.getDefiningOp();
  if (!source || !source->hasTrait<OpTrait::ConstantLike>())
    return std::nullopt;
  auto elements = source->getAttrOfType<DenseIntElementsAttr>("value");
  if (!elements) // As in `shape.const_shape`.
    elements = source->getAttrOfType<DenseIntElementsAttr>("shape");
  return elements && elements.getType() == value.getType() ? integersOf(elements) : std::nullopt;
}

Attribute foldConstant(Operation *op, ElementsAttr value) {
  return hlokit::isAnnotated(op) ? Attribute(op->getAttrDictionary()) : value;
}

LogicalResult checkShapeOperand(const Rules &rules, Constraint constraint, Value shape,
                                Type result) {
  std::optional<SmallVector<int64_t>> sizes = constantIntegers(shape);
  if (!sizes)
    return success();
  HLOKIT_TRY(rules.atLeast(constraint, "a size", *sizes, 0));
  return rules.resultShape(constraint, result, Extents(sizes->begin(), sizes->end()));
}

} // namespace mlir::stablehlo
