#include "hlokit/ir/Annotations.h"
#include "hlokit/rewrite/Expansion.h"
#include "hlokit/transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOLEGALIZEDEPRECATEDOPSPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

/// The successor is the same op under another name, so it takes whatever else was said of the old.
Replacements succeed(Operation *old, Operation *successor) {
  for (NamedAttribute attribute : old->getDiscardableAttrs())
    if (!llvm::is_contained(kAnnotations, attribute.getName().getValue()))
      successor->setDiscardableAttr(attribute.getName(), attribute.getValue());
  return successor->getResults();
}

Replacements emitBroadcastInDim(TensorBuilder &builder, Operation *old) {
  auto op = cast<BroadcastOp>(old);
  Sizes sizes(op.getBroadcastSizes().begin(), op.getBroadcastSizes().end());
  sizes.append(builder.sizesOf(op.getOperand()));
  Value result = builder.broadcast(op.getOperand(), sizes,
                                   dimensionRange(op.getBroadcastSizes().size(), sizes.size()));
  return result == op.getOperand() ? Replacements{result} : succeed(op, result.getDefiningOp());
}

Replacements emitAfterAll(TensorBuilder &builder, Operation *op) {
  return succeed(op, builder.emit<AfterAllOp>(op->getResultTypes(), ValueRange()));
}

Replacements emitAllReduce(TensorBuilder &builder, Operation *old) {
  auto op = cast<CrossReplicaSumOp>(old);
  Value operand = dequantized(builder, op.getOperand());
  auto sum =
      builder.emit<AllReduceOp>(TypeRange{dequantizedType(op.getType())}, ValueRange{operand},
                                builder.getNamedAttr("replica_groups", op.getReplicaGroupsAttr()));
  OpBuilder::InsertionGuard guard(builder);
  Type scalar = RankedTensorType::get({}, getElementTypeOrSelf(operand));
  Block *body = builder.enter(sum.getComputation(), {scalar, scalar});
  builder.emit<ReturnOp>(
      builder.emit<AddOp>(body->getArgument(0), body->getArgument(1))->getResults());
  return succeed(op, sum);
}

Replacements emitDotGeneral(TensorBuilder &builder, Operation *old) {
  auto op = cast<DotOp>(old);
  auto dimensions = DotDimensionNumbersAttr::get(op.getContext(), {}, {},
                                                 {op.getLhs().getType().getRank() - 1}, {0});
  auto make = [&](OpBuilder &at, Type type, Value lhs, Value rhs) {
    return DotGeneralOp::create(at, op.getLoc(), type, lhs, rhs, dimensions,
                                op.getPrecisionConfigAttr(), DotAlgorithmAttr());
  };
  OpBuilder nowhere(op.getContext());
  OwningOpRef<DotGeneralOp> direct = make(nowhere, op.getType(), op.getLhs(), op.getRhs());
  if (obeysRules(*direct))
    return succeed(op, builder.insert(direct.release()));
  // A dot_general takes fewer kinds of quantized operand.
  Value lhs = dequantized(builder, op.getLhs()), rhs = dequantized(builder, op.getRhs());
  return succeed(op, make(builder, dequantizedType(op.getType()), lhs, rhs));
}

/// The other operand is a scalar 1, whose term has no letters.
Replacements emitEinsum(TensorBuilder &builder, Operation *old) {
  auto op = cast<UnaryEinsumOp>(old);
  Value operand = dequantized(builder, op.getOperand());
  Type element = getElementTypeOrSelf(operand);
  Type real = isa<ComplexType>(element) ? cast<ComplexType>(element).getElementType() : element;
  Value one = builder.convert(builder.splat(builder.getOneAttr(real), {}), element);
  return succeed(op, builder.emit<EinsumOp>(dequantizedType(op.getType()), one, operand,
                                            ("," + op.getEinsumConfig()).str()));
}

struct LegalizeDeprecatedOps : impl::StablehloLegalizeDeprecatedOpsPassBase<LegalizeDeprecatedOps> {
  using StablehloLegalizeDeprecatedOpsPassBase::StablehloLegalizeDeprecatedOpsPassBase;

  void runOnOperation() override {
    auto refuse = [](Operation *op) -> WalkResult {
      if (!isa<MapOp, RngOp>(op))
        return WalkResult::advance();
      return op->emitOpError("is deprecated and has no successor; fail-on-unused=false keeps it");
    };
    if (failOnUnusedOps && getOperation()->walk(refuse).wasInterrupted())
      return signalPassFailure();
    expandAll(getOperation(), populateStablehloLegalizeDeprecatedOpsPatterns);
  }
};

} // namespace

void populateStablehloLegalizeDeprecatedOpsPatterns(MLIRContext *, RewritePatternSet *patterns) {
  addExpansions(*patterns, {{BroadcastOp::getOperationName(), nullptr, emitBroadcastInDim},
                            {CreateTokenOp::getOperationName(), nullptr, emitAfterAll},
                            {CrossReplicaSumOp::getOperationName(), nullptr, emitAllReduce},
                            {DotOp::getOperationName(), nullptr, emitDotGeneral},
                            {UnaryEinsumOp::getOperationName(), nullptr, emitEinsum}});
}

} // namespace hlokit
