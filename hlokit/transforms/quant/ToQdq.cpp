#include "hlokit/chlo/Ops.h"
#include "hlokit/rewrite/Expansion.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/quant/Expressed.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

bool quantizing::computesOnExpressed(Operation *op) {
  if (isa<UniformDequantizeOp, UniformQuantizeOp>(op))
    return false;
  if (isa_and_present<chlo::ChloDialect>(op->getDialect()))
    return !isa<chlo::ConstantLikeOp, chlo::ConstantOp, chlo::ScanOp, chlo::TopKOp>(op);
  return op->hasTrait<Pointwise>() ||
         isa<BatchNormGradOp, BatchNormInferenceOp, BatchNormTrainingOp, CholeskyOp, ConvolutionOp,
             CrossReplicaSumOp, DotGeneralOp, DotOp, DynamicConvOp, DynamicIotaOp, EinsumOp, IotaOp,
             TriangularSolveOp, UnaryEinsumOp>(op);
}

#define GEN_PASS_DEF_STABLEHLOLEGALIZEQUANTIZEDOPTOQDQPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

bool computesOnQuantized(Operation *op) {
  return (llvm::any_of(op->getOperandTypes(), isQuantized) ||
          llvm::any_of(op->getResultTypes(), isQuantized)) &&
         quantizing::computesOnExpressed(op);
}

Replacements emitOnFloats(TensorBuilder &builder, Operation *op) {
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value v) { return dequantized(builder, v); });
  Operation *copy =
      copyWith(builder, op, operands, llvm::map_to_vector(op->getResultTypes(), dequantizedType));
  if (auto compare = dyn_cast<CompareOp>(copy);
      compare && llvm::is_contained({ComparisonType::SIGNED, ComparisonType::UNSIGNED},
                                    compare.getCompareType().value_or(ComparisonType::FLOAT)))
    compare.setCompareType(ComparisonType::FLOAT);
  return copy->getResults();
}

struct QuantizedOpToQdq : impl::StablehloLegalizeQuantizedOpToQDQPassBase<QuantizedOpToQdq> {
  void runOnOperation() override {
    expandAll(getOperation(), [](MLIRContext *context, RewritePatternSet *patterns) {
      populateStablehloLegalizeQuantizedOpToQDQPatterns(context, patterns);
    });
  }
};

} // namespace

void populateStablehloLegalizeQuantizedOpToQDQPatterns(MLIRContext *, RewritePatternSet *patterns,
                                                       PatternBenefit benefit) {
  addExpansions(*patterns, Expansion{"", computesOnQuantized, emitOnFloats}, benefit);
}

} // namespace hlokit
