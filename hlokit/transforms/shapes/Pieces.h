#pragma once

#include "mlir/IR/SymbolTable.h"

// Types on the two sides of a named or a manual computation, which sees a piece of each tensor.

namespace hlokit::shapes {

/// What its operands tell of its body's arguments.
llvm::SmallVector<mlir::Type> typesInside(mlir::Operation *op, const mlir::SymbolTable &symbols);

/// What its body returns tells of its results.
llvm::SmallVector<mlir::Type> typesOutside(mlir::Operation *op, const mlir::SymbolTable &symbols);

} // namespace hlokit::shapes
