#pragma once

#include "hlokit/raising/Axes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

// How a pattern reads ops, in the example and in the program alike.

namespace hlokit::raising {

/// An op apart from its spelling: `chlo.square` is a product, and a `chlo.*` composite is that op.
struct OpStep {
  llvm::StringRef name;
  llvm::SmallVector<mlir::Value> operands;
};
OpStep stepOf(mlir::Operation *op);

/// `value` itself, then each value behind it, up to the one that an op really computes. Broadcasts,
/// transposes and reshapes that only add or drop dimensions of size 1 vary with the shapes.
llvm::SmallVector<mlir::Value, 4> sourcesOf(mlir::Value value);

/// The attribute that an argument of an example becomes; null for an operand.
mlir::StringAttr capturedName(mlir::BlockArgument argument);

} // namespace hlokit::raising
