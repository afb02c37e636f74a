#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace hlokit {

/// Replaces every CHLO op with StableHLO ops that an artifact can hold.
mlir::LogicalResult lowerChlo(mlir::ModuleOp module);

/// Like `lowerChlo`, but each non-trivial op becomes a `chlo.*` composite around its lowering, so
/// that a back end can still recognise it. Composites need a target of 0.19.0 or later.
mlir::LogicalResult lowerChloForArtifact(mlir::ModuleOp module);

} // namespace hlokit
