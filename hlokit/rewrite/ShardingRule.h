#pragma once

#include "hlokit/analysis/Factors.h"
#include "mlir/IR/BuiltinOps.h"

namespace hlokit {

bool hasMesh(mlir::ModuleOp module);

/// The `sdy.sharding_rule` by which Shardy propagates through an op and keeps it whole. Null if a
/// size is dynamic, or if no factor can be cut.
mlir::Attribute shardingRuleOf(Factors factors, mlir::MLIRContext *context);

} // namespace hlokit
