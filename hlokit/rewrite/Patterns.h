#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace hlokit {

/// Applies local rewrites until none matches, with MLIR's greedy driver. In a module, it also
/// erases the calls and the private functions that this leaves unused; given a function, it looks
/// at no other. The ops' own folders run only under `folds`, so that a pass with one job changes
/// nothing else. A failure has been reported.
mlir::LogicalResult applyPatterns(mlir::Operation *root,
                                  const mlir::FrozenRewritePatternSet &patterns,
                                  bool folds = false);

} // namespace hlokit
