#pragma once

#include "hlokit/ir/Guards.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class DialectRegistry;
}

namespace hlokit {

/// Erases the guards that `mayGo` accepts, or else all, and the ops and functions that served them.
void stripGuards(mlir::ModuleOp module,
                 llvm::function_ref<bool(mlir::Operation *)> mayGo = nullptr);

/// Lets MLIR's own inliner open every call but a guard.
void registerCallInliner(mlir::DialectRegistry &registry);

} // namespace hlokit
