#pragma once

// Rules on quantized types that several op families share.

#include "hlokit/ir/Rules.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace mlir::stablehlo {

/// The element type of a per-axis quantized tensor; null for any other.
quant::UniformQuantizedPerAxisType perAxisElement(Type tensor);

quant::UniformQuantizedPerAxisType withQuantizedDimension(quant::UniformQuantizedPerAxisType type,
                                                          int64_t dimension);

/// Equal element types, apart from the dimension along which both are quantized.
LogicalResult checkMovedElements(const Rules &rules, Constraint constraint, Type operand,
                                 Type result);

/// The verifier of an op that only moves elements, and so must keep even their scales.
template <typename OpType>
LogicalResult verifyMovedTypes(OpType op, Constraint shape, Constraint element) {
  HLOKIT_TRY(verifyInferredTypes(op, shape, element));
  return checkMovedElements(Rules(op), element, op->getOperand(0).getType(), op.getType());
}

/// The labels that a dot product or a convolution gives to the rules of `checkQuantizedProduct`.
struct ProductConstraints {
  Constraint whichAreQuantized, storage, expressed, perTensor, hybrid;
};

/// Holds if no type is quantized, if all are, or if only the weights `rhs` are.
LogicalResult checkQuantizedProduct(const Rules &rules, const ProductConstraints &constraints,
                                    Type lhs, Type rhs, Type result);

} // namespace mlir::stablehlo
