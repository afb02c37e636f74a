#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace hlokit {

/// Applies local rewrites to each function until none matches, with MLIR's greedy driver, and
/// erases the ops and the private functions that this leaves unused. The ops' own folders run only
/// under `folds`, so that a pass with one job changes nothing else. A failure has been reported.
mlir::LogicalResult applyPatterns(mlir::ModuleOp module,
                                  const mlir::FrozenRewritePatternSet &patterns,
                                  bool folds = false);

} // namespace hlokit
