#pragma once

#include "mlir/IR/PatternMatch.h"

// The one place where the simplifier moves an annotation. Unlike `carryAnnotations`, it never adds
// an op to hold one: the op that has it then stays.

namespace hlokit::simplify {

/// Makes the op that defines `values` say what `op` says of its results. `built` are the new ops.
/// Gives false, and changes none of the others, if an annotation would be lost or misplaced.
bool handOverAttributes(mlir::Operation *op, mlir::ValueRange values,
                        llvm::ArrayRef<mlir::Operation *> built, mlir::RewriterBase &rewriter);

/// Whether all that `inner` says is said again by its only user, `outer`, which must do no more
/// than add or drop dimensions of size 1.
bool restatesAnnotations(mlir::Operation *outer, mlir::Operation *inner);

} // namespace hlokit::simplify
