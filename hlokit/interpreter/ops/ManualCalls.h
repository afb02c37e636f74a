#pragma once

#include "hlokit/interpreter/plan/Plan.h"

// Two older forms of a manual computation have no region. Custom calls cut and join the tensors,
// and any ops may stand between them, so each device runs the whole program.

namespace hlokit {

/// How many devices must run a function, for the calls that it reaches. Throws OpError.
int64_t devicesForManualCalls(mlir::func::FuncOp function);

/// Gives the results of the first device.
Tensors executeOnDevices(const Plan &plan, Run &run, llvm::ArrayRef<Tensor> arguments,
                         int64_t devices);

} // namespace hlokit
