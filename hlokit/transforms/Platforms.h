#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace hlokit {

/// Once JAX's platform index is a constant, carries it through calls and removes the branches for
/// other platforms, whose custom calls could not be run here. A failure has been reported.
mlir::LogicalResult dropOtherPlatforms(mlir::ModuleOp module);

} // namespace hlokit
