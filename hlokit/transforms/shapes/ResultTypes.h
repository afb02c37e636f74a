#pragma once

#include "hlokit/ir/Ops.h"

namespace hlokit::shapes {

/// What the op's operands, regions and constant shape operands tell of its results' sizes. The
/// element types are meaningless, and the list may be shorter than the results.
mlir::FailureOr<llvm::SmallVector<mlir::Type>> deduceResultTypes(mlir::Operation *op,
                                                                 const mlir::SymbolTable &symbols);

/// The operands that a custom call lists as `indices_of_shape_operands`, one for each result. Empty
/// if it has no such list, and an error if the list is wrong.
mlir::FailureOr<llvm::SmallVector<int64_t>> shapeOperandIndices(mlir::stablehlo::CustomCallOp op);

} // namespace hlokit::shapes
