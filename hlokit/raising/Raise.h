#pragma once

#include "hlokit/raising/Raiser.h"

namespace hlokit::raising {

/// Lets `raise` work on each function of `module` with its calls of helpers open, callers first.
/// Helpers that are no longer called afterwards are erased. The decompositions of composites that
/// `isRaised` accepts are left as they are, and so are those that are made on the way.
void forEachFunction(mlir::ModuleOp module,
                     llvm::function_ref<bool(mlir::stablehlo::CompositeOp)> isRaised,
                     llvm::function_ref<void(Rewriter &, Outliner &)> raise);

/// Raises the built-in operations to `hlokit.*` composites.
void raiseOperations(mlir::ModuleOp module, const RaiseOptions &options);

} // namespace hlokit::raising
