#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace hlokit::shapes {

/// Gives an error for the first guard that every run would fail, if there is one.
mlir::LogicalResult reportFailedGuard(mlir::ModuleOp module);

/// The same, and then erases the guards that no run can fail.
mlir::LogicalResult resolveGuards(mlir::ModuleOp module);

} // namespace hlokit::shapes
