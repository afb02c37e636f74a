#pragma once

#include "mlir/IR/PatternMatch.h"

namespace hlokit {

/// The simplifier's rule that makes one transposition of two, or none, for `applyPatterns`.
void populateMergeTransposesPatterns(mlir::RewritePatternSet &patterns);

} // namespace hlokit
