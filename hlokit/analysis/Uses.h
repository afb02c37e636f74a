#pragma once

#include "mlir/IR/OpDefinition.h"

// What an op reads.

namespace hlokit {

inline bool isConstant(mlir::Operation *op) { return op->hasTrait<mlir::OpTrait::ConstantLike>(); }

/// Visits, in order, each use within the regions of `op` of a value from outside them.
void forEachCapture(mlir::Operation *op, llvm::function_ref<void(mlir::OpOperand &)> visit);

/// Visits the operands of `op`, then each value that its regions use from outside it.
void forEachInput(mlir::Operation *op, llvm::function_ref<void(mlir::Value)> visit);

} // namespace hlokit
