#pragma once

#include "hlokit/ir/Ops.h"

namespace hlokit::shapes {

/// What is known of the shape that a shape operand holds.
mlir::stablehlo::Extents extentsIn(mlir::Value shape);

/// `limits - starts`, for each element where that is the same on every run.
mlir::stablehlo::Extents distances(mlir::Value starts, mlir::Value limits, int64_t count,
                                   const mlir::SymbolTable &symbols);

/// Whether a value is small and plain enough to take part in computing a shape.
bool mayHoldSizes(mlir::Type type);

/// The value of a constant for which `mayHoldSizes`, or null.
mlir::DenseElementsAttr constantSizes(mlir::Value value);

/// The result of an op that does exact arithmetic on such constants, or null.
mlir::DenseElementsAttr foldSizes(mlir::Operation *op);

} // namespace hlokit::shapes
