#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

// Telling whether one function can stand for another. Names and locations do not count.

namespace hlokit {

/// The same for equal functions.
size_t hashWithoutLocations(mlir::func::FuncOp function);

bool areEqualFunctions(mlir::func::FuncOp a, mlir::func::FuncOp b);

} // namespace hlokit
