#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace hlokit::simplify {

/// Leaves one of each constant in each block, where it first stood.
void shareConstants(mlir::Operation *root);

/// Leaves one of each set of equal decompositions, and of the functions that they call.
void shareDecompositions(mlir::ModuleOp module);

} // namespace hlokit::simplify
