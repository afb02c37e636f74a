#pragma once

#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <vector>

namespace hlokit {

/// One application of a composite, with those that its decomposition applies.
struct CompositeNode {
  mlir::stablehlo::CompositeOp op;
  std::vector<CompositeNode> children;
};
using CompositeTree = std::vector<CompositeNode>;

/// The functions that a program is entered by: `@main` and the public ones that nothing uses, or
/// else all that nothing uses.
llvm::SmallVector<mlir::func::FuncOp> rootFunctions(mlir::ModuleOp module);

/// The composites that the root functions reach through regions and calls, in program order. Emits
/// an error for a decomposition that reaches itself, and for a tree past the limits.
mlir::FailureOr<CompositeTree> compositeTree(mlir::ModuleOp module);

} // namespace hlokit
