#pragma once

#include "hlokit/ir/Ops.h"
#include "llvm/Support/Error.h"

namespace hlokit {

/// The interpreter gives each process a thread, so no grid that could run has more.
constexpr int64_t kMaxProcesses = 1 << 20;

/// The table that `groups` stands for, with a row for the devices that differ only along the named
/// axes. An error is in words that follow the name of `op`.
llvm::Expected<mlir::DenseIntElementsAttr>
groupsAlongAxes(mlir::Operation *op, mlir::stablehlo::ReplicaGroupMeshAxesAttr groups);

} // namespace hlokit
