#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace hlokit {

/// A copy of a verified module in `context`, which may be another than its own. If that fails, the
/// error is reported there and the result is null.
mlir::OwningOpRef<mlir::ModuleOp> copyToContext(mlir::ModuleOp module, mlir::MLIRContext *context);

} // namespace hlokit
