#pragma once

#include "mlir/IR/BuiltinOps.h"

// Changes to the entry function that make a program ready to be run. A failure has been reported.

namespace hlokit {

/// Makes it a public `@main`, as other engines want it, and drops the attributes of unknown
/// dialects, at which they would stop.
mlir::LogicalResult makeEntryMain(mlir::ModuleOp module);

/// Gives its arguments these shapes, makes the program static, and checks its shape assertions.
mlir::LogicalResult fixInputShapes(mlir::ModuleOp module,
                                   llvm::ArrayRef<std::vector<int64_t>> shapes);

/// For a program from a saved `jax.export.Exported`: takes the platform index and the tokens out of
/// its signature, as JAX's callers never see them. The index becomes that of `platform`, or 0 if
/// the program was not exported for it. Other programs stay as they are.
mlir::LogicalResult bindHiddenArguments(mlir::ModuleOp module, llvm::StringRef platform = "cpu");

} // namespace hlokit
