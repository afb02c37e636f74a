#pragma once

#include "hlokit/ir/Annotations.h"
#include "mlir/IR/PatternMatch.h"

// The one policy on shardings and frontend attributes: what was said of a value is still said of
// it after a rewrite, or the op is left as it is.

namespace hlokit {

/// The op that defines `value`, if a rewrite may look through it.
template <typename OpType>
OpType plainProducer(mlir::Value value) {
  auto op = value.getDefiningOp<OpType>();
  return op && !isAnnotated(op) ? op : nullptr;
}

/// Says of `values` what `op` says of its results, and gives the values to use in their place. An
/// op that was just made for them takes the attributes; otherwise an identity op is made for that.
llvm::SmallVector<mlir::Value> carryAnnotations(mlir::OpBuilder &builder, mlir::Operation *op,
                                                mlir::ValueRange values);

/// As `rewriter.replaceOp`, under this policy. The values must be in sight of `op`.
void replaceKeepingAnnotations(mlir::RewriterBase &rewriter, mlir::Operation *op,
                               mlir::ValueRange values);

} // namespace hlokit
