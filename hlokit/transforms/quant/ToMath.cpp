// First every op that computes on quantized values is rewritten, between casts to the stored
// integers and back. Then all types change, and with that the casts go.

#include "hlokit/analysis/Reducers.h"
#include "hlokit/rewrite/TypeChange.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/quant/Products.h"
#include "hlokit/transforms/quant/Steps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::quantizing {
namespace {

Replacements emitConversion(TensorBuilder &builder, Operation *op) {
  Value value = op->getOperand(0);
  if (isQuantized(value.getType()))
    value = emitDequantize(builder, value);
  Type type = op->getResult(0).getType();
  return {isQuantized(type) ? emitQuantize(builder, value, type) : value};
}

/// Emits `op` on the stored integers, each passed through `change` on its way in and out.
Replacements onIntegers(TensorBuilder &builder, Operation *op,
                        function_ref<Value(Value, Type)> change) {
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    Type type = operand.getType();
    return isQuantized(type) ? change(storedIntegers(builder, operand), type) : operand;
  });
  Replacements results =
      copyWith(builder, op, operands, llvm::map_to_vector(op->getResultTypes(), storedType))
          ->getResults();
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    if (isQuantized(type))
      result = builder.emit<BitcastConvertOp>(type, change(result, type));
  return results;
}

/// An op that picks one of its operands needs no floats if they all have the same steps, and if the
/// floats could tell those steps apart.
bool picksAmongEqualSteps(Operation *op) {
  Type type = op->getResult(0).getType();
  if (!isQuantized(type))
    return false;
  quant::QuantizedType element = Steps(type).type;
  unsigned digits = cast<FloatType>(element.getExpressedType()).getFPMantissaWidth();
  int64_t width = elementBits(element);
  return width + 3 <= digits &&
         element.getStorageTypeMax() - element.getStorageTypeMin() + 1 == int64_t(1) << width &&
         llvm::all_of(op->getOperands().drop_front(isa<SelectOp>(op)),
                      [&](Value operand) { return getElementTypeOrSelf(operand) == element; });
}

Replacements emitPick(TensorBuilder &builder, Operation *op) {
  return onIntegers(builder, op, [](Value stored, Type) { return stored; });
}

bool fillsWithZeroPoints(Operation *op) {
  return llvm::any_of(op->getResultTypes(),
                      [](Type type) { return isQuantized(type) && Steps(type).hasZeroPoints(); });
}

/// A process that is sent nothing gets zeros, which this turns into the zero point.
Replacements emitTransfer(TensorBuilder &builder, Operation *op) {
  return onIntegers(builder, op, [&](Value stored, Type type) -> Value {
    Steps steps(type);
    return builder.emit<XorOp>(stored,
                               spreadLike<int64_t>(builder, stored, steps.zeroPoints, steps.axis));
  });
}

Type stepsToAccumulateIn(OpOperand &operand) {
  Type result = promotedType(operand);
  Type element = result && isQuantized(result) ? getElementTypeOrSelf(result) : nullptr;
  return element == getElementTypeOrSelf(operand.get()) ? nullptr : element;
}

bool accumulatesInOtherSteps(Operation *op) {
  return llvm::any_of(op->getOpOperands(), [](OpOperand &o) { return !!stepsToAccumulateIn(o); });
}

Replacements emitOnRequantized(TensorBuilder &builder, Operation *op) {
  auto operands = llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &operand) -> Value {
    Type element = stepsToAccumulateIn(operand);
    if (!element)
      return operand.get();
    return builder.emit<UniformQuantizeOp>(withElements(operand.get(), element), operand.get());
  });
  return copyWith(builder, op, operands)->getResults();
}

void addMathPatterns(MLIRContext *context, RewritePatternSet *patterns) {
  populateStablehloLegalizeQuantizedOpToQDQPatterns(context, patterns);
  addExpansions(*patterns,
                {{UniformDequantizeOp::getOperationName(), nullptr, emitConversion},
                 {UniformQuantizeOp::getOperationName(), nullptr, emitConversion},
                 {ConvolutionOp::getOperationName(), isIntegerProduct, emitIntegerProduct},
                 {DynamicConvOp::getOperationName(), isIntegerProduct, emitIntegerProduct},
                 {DotGeneralOp::getOperationName(), isIntegerProduct, emitIntegerProduct},
                 {DotOp::getOperationName(), isIntegerProduct, emitIntegerProduct},
                 {ClampOp::getOperationName(), picksAmongEqualSteps, emitPick},
                 {MaxOp::getOperationName(), picksAmongEqualSteps, emitPick},
                 {MinOp::getOperationName(), picksAmongEqualSteps, emitPick},
                 {SelectOp::getOperationName(), picksAmongEqualSteps, emitPick},
                 {CollectiveBroadcastOp::getOperationName(), fillsWithZeroPoints, emitTransfer},
                 {CollectivePermuteOp::getOperationName(), fillsWithZeroPoints, emitTransfer},
                 {"", accumulatesInOtherSteps, emitOnRequantized}},
                /*benefit=*/2);
}

bool keepsQuantized(Operation *op) {
  return hasOpaqueMeaning(op) || op->getName().getDialectNamespace() == "quant";
}

} // namespace
} // namespace hlokit::quantizing

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOLEGALIZEQUANTTOMATHPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct QuantToMath : impl::StablehloLegalizeQuantToMathPassBase<QuantToMath> {
  void runOnOperation() override {
    expandAll(getOperation(), quantizing::addMathPatterns);
    changeTypes(getOperation(), {quantizing::storedType, quantizing::keepsQuantized});
  }
};

} // namespace

void createStablehloLowerQuantPipeline(OpPassManager &passes) {
  passes.addPass(createStablehloLegalizeQuantToMathPass());
}

} // namespace hlokit
