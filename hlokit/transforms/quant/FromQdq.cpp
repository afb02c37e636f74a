#include "hlokit/rewrite/Expansion.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/quant/Expressed.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOLEGALIZEQDQTOQUANTIZEDOPPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

/// The quantized value that `value` is the floats of, or null.
Value quantizedSource(Value value) {
  auto op = plainProducer<UniformDequantizeOp>(value);
  return op && dequantizedType(op.getOperand().getType()) == value.getType() ? op.getOperand()
                                                                             : Value();
}

/// These give the same integers only if all their scales are the same.
bool movesElements(Operation *op) {
  return isa<BroadcastInDimOp, ConcatenateOp, DynamicSliceOp, DynamicUpdateSliceOp, GatherOp, PadOp,
             ReshapeOp, ReverseOp, SliceOp, TransposeOp>(op);
}

/// A copy that is in no block, or null if it would be invalid.
OwningOpRef<Operation *> validCopy(Operation *op, ValueRange operands, Type type) {
  OwningOpRef<Operation *> copy = op->clone();
  copy.get()->setOperands(operands);
  copy.get()->getResult(0).setType(type);
  return obeysRules(*copy) ? std::move(copy) : nullptr;
}

void eraseWithDequantizes(PatternRewriter &rewriter, Operation *op) {
  llvm::SmallSetVector<Value, 4> operands(llvm::from_range, op->getOperands());
  rewriter.eraseOp(op);
  for (Value operand : operands)
    if (quantizedSource(operand) && operand.use_empty())
      rewriter.eraseOp(operand.getDefiningOp());
}

LogicalResult fuseIntoQuantizedOp(UniformQuantizeOp quantize, PatternRewriter &rewriter) {
  Value real = quantize.getOperand();
  Operation *op = real.getDefiningOp();
  if (!op || op->getNumResults() != 1 || !real.hasOneUse() ||
      op->getBlock() != quantize->getBlock() ||
      !isa_and_present<StablehloDialect>(op->getDialect()) ||
      dequantizedType(quantize.getType()) != real.getType() ||
      !(quantizing::computesOnExpressed(op) || movesElements(op)))
    return failure();
  Type element = quantize.getType().getElementType();
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : operands) {
    if (!isTensorOf(operand.getType(), Elements::Float))
      continue;
    operand = quantizedSource(operand);
    if (!operand || (movesElements(op) && (getElementTypeOrSelf(operand) != element ||
                                           elementKind(element) == Elements::PerAxis)))
      return failure();
  }
  if (llvm::equal(operands, op->getOperands()))
    return failure();
  OwningOpRef<Operation *> fused = validCopy(op, operands, quantize.getType());
  if (!fused)
    return failure();

  for (StringRef name : kAnnotations)
    if (fused.get()->getDiscardableAttr(name) == quantize->getDiscardableAttr(name))
      fused.get()->removeDiscardableAttr(name);
  // The op's operands are in sight where it stands, and a collective must keep its place.
  rewriter.setInsertionPoint(op);
  replaceKeepingAnnotations(rewriter, quantize, rewriter.insert(fused.release())->getResults());
  eraseWithDequantizes(rewriter, op);
  return success();
}

template <typename OpType>
LogicalResult fuseIntoHybridOp(OpType op, PatternRewriter &rewriter) {
  SmallVector<Value> operands(op->getOperands());
  operands[1] = quantizedSource(operands[1]);
  // With both sides dequantized, a quantize that follows makes all of it quantized.
  if (quantizedSource(operands[0]) || !operands[1])
    return failure();
  OwningOpRef<Operation *> hybrid = validCopy(op, operands, op.getType());
  if (!hybrid)
    return failure();
  rewriter.replaceAllOpUsesWith(op, rewriter.insert(hybrid.release()));
  eraseWithDequantizes(rewriter, op);
  return success();
}

struct QdqToQuantizedOp : impl::StablehloLegalizeQDQToQuantizedOpPassBase<QdqToQuantizedOp> {
  void runOnOperation() override {
    expandAll(getOperation(), populateStablehloLegalizeQDQToQuantizedOpPatterns);
  }
};

} // namespace

void populateStablehloLegalizeQDQToQuantizedOpPatterns(MLIRContext *, RewritePatternSet *patterns) {
  patterns->add(fuseIntoQuantizedOp);
  patterns->add(fuseIntoHybridOp<ConvolutionOp>).add(fuseIntoHybridOp<DynamicConvOp>);
  patterns->add(fuseIntoHybridOp<DotGeneralOp>).add(fuseIntoHybridOp<DotOp>);
}

} // namespace hlokit
