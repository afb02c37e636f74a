#include "hlokit/ir/Quantization.h"

#include "hlokit/ir/Types.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {

quant::UniformQuantizedPerAxisType perAxisElement(Type tensor) {
  return dyn_cast<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(tensor));
}

quant::UniformQuantizedPerAxisType withQuantizedDimension(quant::UniformQuantizedPerAxisType type,
                                                          int64_t dimension) {
  return quant::UniformQuantizedPerAxisType::get(
      type.getFlags(), type.getStorageType(), type.getExpressedType(), type.getScales(),
      type.getZeroPoints(), dimension, type.getStorageTypeMin(), type.getStorageTypeMax());
}

LogicalResult checkMovedElements(const Rules &rules, Constraint constraint, Type operand,
                                 Type result) {
  auto from = perAxisElement(operand), to = perAxisElement(result);
  if (from && to && withQuantizedDimension(from, to.getQuantizedDimension()) == to)
    return success();
  return rules.sameElement(constraint, "the operand and the result", {operand, result});
}

LogicalResult checkQuantizedProduct(const Rules &rules, const ProductConstraints &constraints,
                                    Type lhs, Type rhs, Type result) {
  auto quantized = [](Type type) {
    return dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(type));
  };
  quant::QuantizedType input = quantized(lhs), weights = quantized(rhs), output = quantized(result);
  if (!input && !weights && !output)
    return success();
  SmallVector<Type, 3> types{lhs, rhs, result};
  if (!weights || !input != !output)
    return rules.broken(constraints.whichAreQuantized,
                        "either rhs alone or all of lhs, rhs and the result may be quantized, ",
                        "but they are ", types);
  Type expressed = weights.getExpressedType();
  if (!input) {
    if (getElementTypeOrSelf(lhs) == expressed && getElementTypeOrSelf(result) == expressed)
      return success();
    return rules.broken(constraints.hybrid, "lhs and the result must hold the ", expressed,
                        " that rhs expresses, but are ", lhs, " and ", result);
  }
  if (input.getStorageType() != weights.getStorageType())
    return rules.broken(constraints.storage, "lhs and rhs must have one storage type, but have ",
                        input.getStorageType(), " and ", weights.getStorageType());
  if (input.getExpressedType() != expressed || output.getExpressedType() != expressed)
    return rules.broken(constraints.expressed,
                        "lhs, rhs and the result must express one type, but are ", types);
  if (!perAxisElement(rhs) && perAxisElement(result))
    return rules.broken(constraints.perTensor,
                        "the result must be per-tensor quantized, as rhs is, but is ", result);
  return success();
}

} // namespace mlir::stablehlo
