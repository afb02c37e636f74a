#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hlokit {

/// The name that the exporter gave an argument or a result, if any.
llvm::StringRef argumentName(mlir::func::FuncOp function, unsigned index);
llvm::StringRef resultName(mlir::func::FuncOp function, unsigned index);

} // namespace hlokit
