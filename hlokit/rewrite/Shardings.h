#pragma once

#include "hlokit/ir/Annotations.h"
#include "mlir/IR/PatternMatch.h"

// The one policy on shardings and frontend attributes: what was said of a value is still said of
// it after a rewrite, or the op is left as it is. A sharding goes to the op that now gives the
// value. Frontend attributes say how it is computed, so they go to every op that now does that.

namespace hlokit {

/// The op that defines `value`, if a rewrite may look through it.
template <typename OpType>
OpType plainProducer(mlir::Value value) {
  auto op = value.getDefiningOp<OpType>();
  return op && !isAnnotated(op) ? op : nullptr;
}

/// Says of `values` what `op` says of its results, and gives the values to use in their place. The
/// ops that were just made for them take the attributes; otherwise identity ops are made for that.
llvm::SmallVector<mlir::Value> carryAnnotations(mlir::OpBuilder &builder, mlir::Operation *op,
                                                mlir::ValueRange values);

/// The same for what a function's attributes say of one of its arguments or results.
mlir::Value carryAnnotations(mlir::OpBuilder &builder, mlir::DictionaryAttr said,
                             mlir::Value value);

/// As `rewriter.replaceOp`, under this policy. The values must be in sight of `op`.
void replaceKeepingAnnotations(mlir::RewriterBase &rewriter, mlir::Operation *op,
                               mlir::ValueRange values);

/// A partitioner does not look into a composite. So this gives what a new decomposition says of its
/// results, for the composite to say, and takes it off the ops where that says it all.
mlir::NamedAttrList hoistAnnotations(mlir::Block &decomposition);

} // namespace hlokit
