#pragma once

#include "hlokit/io/Files.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace hlokit {

/// The same bytes at an address where MLIR's reader accepts the resources in them.
Buffer alignForBytecode(Buffer bytes);

/// Reads and verifies plain MLIR bytecode, within the limits. On failure it emits an error.
mlir::OwningOpRef<mlir::ModuleOp> readBytecode(Buffer bytes, mlir::MLIRContext *context);

} // namespace hlokit
