#pragma once

#include "hlokit/ir/Guards.h"
#include "mlir/IR/BuiltinOps.h"

namespace hlokit {

/// Erases the guards that `mayGo` accepts, or else all, and the ops and functions that served them.
void stripGuards(mlir::ModuleOp module,
                 llvm::function_ref<bool(mlir::Operation *)> mayGo = nullptr);

} // namespace hlokit
