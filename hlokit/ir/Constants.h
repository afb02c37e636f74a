#pragma once

#include "hlokit/ir/Rules.h"

namespace mlir::stablehlo {

/// The elements of a constant integer tensor, such as a shape, unless they are too many to be one.
std::optional<SmallVector<int64_t>> constantIntegers(Value value);
std::optional<SmallVector<int64_t>> integersOf(Attribute attribute);

/// What a constant op folds to. MLIR merges constants that fold alike, and folds their users, so
/// an annotated one gives a dictionary of its value and its annotations instead of the value.
Attribute foldConstant(Operation *op, ElementsAttr value);

/// Where a shape operand is constant, holds the result to it.
LogicalResult checkShapeOperand(const Rules &rules, Constraint constraint, Value shape,
                                Type result);

} // namespace mlir::stablehlo
