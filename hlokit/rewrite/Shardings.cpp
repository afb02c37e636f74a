#include "hlokit/rewrite/Shardings.h"

#include "hlokit/ir/Ops.h"

using namespace mlir;

namespace hlokit {

SmallVector<Value> carryAnnotations(OpBuilder &builder, Operation *op, ValueRange values) {
  if (values.empty() || !isAnnotated(op))
    return values;
  Operation *holder = values.front().getDefiningOp();
  if (!holder || !holder->use_empty() || isAnnotated(holder) ||
      !llvm::equal(holder->getResults(), values))
    holder = stablehlo::OptimizationBarrierOp::create(builder, op->getLoc(), values);
  for (StringRef name : kAnnotations)
    if (Attribute said = op->getDiscardableAttr(name))
      holder->setDiscardableAttr(name, said);
  return holder->getResults();
}

void replaceKeepingAnnotations(RewriterBase &rewriter, Operation *op, ValueRange values) {
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op, carryAnnotations(rewriter, op, values));
}

} // namespace hlokit
