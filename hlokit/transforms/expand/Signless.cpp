// First the ops whose results depend on the sign are rewritten, between casts to signless integers
// and back. Then all types change, and with that the casts go.

#include "hlokit/analysis/Reducers.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/rewrite/Expansion.h"
#include "hlokit/rewrite/TypeChange.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/expand/Unsigned.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::expanding {
namespace {

bool isUnsigned(Value value) { return isTensorOf(value.getType(), Elements::Unsigned); }
bool givesUnsigned(Operation *op) { return isUnsigned(op->getResult(0)); }

Type signless(Type type) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    return shaped.clone(signless(shaped.getElementType()));
  if (!type.isUnsignedInteger())
    return type;
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

Expr signlessBits(ExprScope &scope, Value value) {
  Expr x(scope, value);
  return isUnsigned(value) ? x.bitcast(signless(x.element())) : x;
}

Value asUnsignedResult(Expr x, Operation *op) {
  return x.bitcast(getElementTypeOrSelf(op->getResult(0))).value;
}

Replacements emitUnsignedArithmetic(TensorBuilder &builder, Operation *op) {
  ExprScope scope(builder, builder.sizesOf(op->getOperand(0)));
  Expr a = signlessBits(scope, op->getOperand(0)), b = signlessBits(scope, op->getOperand(1));
  Expr result = isa<PowOp>(op) ? unsignedPower(a, b) : unsignedQuotient(a, b);
  return {asUnsignedResult(isa<RemOp>(op) ? a - result * b : result, op)};
}

Value flipped(TensorBuilder &builder, Value value) {
  ExprScope scope(builder, builder.sizesOf(value));
  return flipSignBit(signlessBits(scope, value)).value;
}

/// For an op that uses nothing of its first `count` operands but their order.
template <unsigned count>
Replacements emitInSignedOrder(TensorBuilder &builder, Operation *op) {
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : MutableArrayRef(operands).take_front(count))
    operand = flipped(builder, operand);
  Value result =
      copyWith(builder, op, operands, signless(op->getResult(0).getType()))->getResult(0);
  ExprScope scope(builder, builder.sizesOf(result));
  return {asUnsignedResult(flipSignBit({scope, result}), op)};
}

Replacements emitSignedCompare(TensorBuilder &builder, Operation *op) {
  ComparisonDirection direction = cast<CompareOp>(op).getComparisonDirection();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
    if (direction != EQ && direction != NE)
      return flipped(builder, operand);
    return builder.emit<BitcastConvertOp>(signless(operand.getType()), operand);
  });
  auto compare = cast<CompareOp>(copyWith(builder, op, operands));
  compare.setCompareType(ComparisonType::SIGNED);
  return {compare};
}

/// A signless integer is extended with its top bit, and takes negative floats.
bool needsCareToConvert(Type from, Type to) {
  if (from.isUnsignedInteger())
    return !to.isInteger() || to.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  return to.isUnsignedInteger() && !from.isInteger();
}

bool convertsWithCare(Operation *op) {
  return needsCareToConvert(getElementTypeOrSelf(op->getOperand(0)),
                            getElementTypeOrSelf(op->getResult(0)));
}

Replacements emitUnsignedConvert(TensorBuilder &builder, Operation *op) {
  Value operand = op->getOperand(0);
  ExprScope scope(builder, builder.sizesOf(operand));
  Expr x = signlessBits(scope, operand);
  Type element = signless(getElementTypeOrSelf(op->getResult(0)));
  Expr result =
      isUnsigned(operand) ? fromUnsigned(x, element) : toUnsigned(x, cast<IntegerType>(element));
  return {givesUnsigned(op) ? asUnsignedResult(result, op) : result.value};
}

/// The element type to which a product or a reduction converts an operand by itself, or null.
Type impliedElement(OpOperand &operand) {
  Operation *op = operand.getOwner();
  bool isProduct =
      isa<ConvolutionOp, DotGeneralOp, DotOp, DynamicConvOp, EinsumOp, UnaryEinsumOp>(op) &&
      operand.getOperandNumber() < 2;
  Type result = isProduct ? op->getResult(0).getType() : promotedType(operand);
  return result && !isQuantized(result) ? getElementTypeOrSelf(result) : nullptr;
}

bool impliesCarefulConvert(Operation *op) {
  return llvm::any_of(op->getOpOperands(), [](OpOperand &operand) {
    Type element = impliedElement(operand);
    return element && needsCareToConvert(getElementTypeOrSelf(operand.get()), element);
  });
}

Replacements emitWithExplicitConverts(TensorBuilder &builder, Operation *op) {
  auto operands = llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &operand) {
    Type element = impliedElement(operand);
    return element ? builder.convert(operand.get(), element) : operand.get();
  });
  return copyWith(builder, op, operands)->getResults();
}

/// The operands of `op` that are positions or sizes.
MutableArrayRef<OpOperand> positionsOf(Operation *op) {
  MutableArrayRef<OpOperand> all = op->getOpOperands();
  if (isa<DynamicIotaOp>(op))
    return all;
  if (isa<DynamicBroadcastInDimOp, DynamicGatherOp, DynamicReshapeOp, DynamicSliceOp, GatherOp,
          RealDynamicSliceOp, SetDimensionSizeOp, TorchIndexSelectOp>(op))
    return all.drop_front();
  if (isa<DynamicConvOp, DynamicPadOp, DynamicUpdateSliceOp, RngOp>(op))
    return all.drop_front(2);
  return isa<ScatterOp>(op) ? all.slice(op->getNumResults(), 1) : all.take_front(0);
}

bool hasUnsignedPositions(Operation *op) {
  return llvm::any_of(positionsOf(op), [](OpOperand &use) { return isUnsigned(use.get()); });
}

/// A position past the largest signed number is out of bounds, and so is that number.
Replacements emitWithSignedPositions(TensorBuilder &builder, Operation *op) {
  bool isVast = llvm::any_of(tensorType(op->getOperand(0)).getShape(),
                             [](int64_t size) { return size > INT32_MAX; });
  SmallVector<Value> operands(op->getOperands());
  for (OpOperand &use : positionsOf(op)) {
    if (!isUnsigned(use.get()))
      continue;
    ExprScope scope(builder, builder.sizesOf(use.get()));
    Expr x = signlessBits(scope, use.get());
    unsigned width = elementBits(x.element()), needed = isVast ? 64 : 32;
    operands[use.getOperandNumber()] =
        width < needed ? fromUnsigned(x, builder.getIntegerType(needed)).value
                       : select(x < 0, x.withBits(APInt::getSignedMaxValue(width)), x).value;
  }
  return copyWith(builder, op, operands)->getResults();
}

bool keepsUnsigned(Operation *op) {
  auto dot = dyn_cast<DotGeneralOp>(op);
  return hasOpaqueMeaning(op) || isa<chlo::ChloDialect>(op->getDialect()) ||
         isa<PartitionIdOp, ReplicaIdOp, RngBitGeneratorOp>(op) || (dot && !dot.isPlain());
}

} // namespace
} // namespace hlokit::expanding

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOCONVERTTOSIGNLESSPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct ConvertToSignless : impl::StablehloConvertToSignlessPassBase<ConvertToSignless> {
  void runOnOperation() override {
    using namespace expanding;
    const Expansion expansions[] = {
        {DivOp::getOperationName(), givesUnsigned, emitUnsignedArithmetic},
        {RemOp::getOperationName(), givesUnsigned, emitUnsignedArithmetic},
        {PowOp::getOperationName(), givesUnsigned, emitUnsignedArithmetic},
        {MaxOp::getOperationName(), givesUnsigned, emitInSignedOrder<2>},
        {MinOp::getOperationName(), givesUnsigned, emitInSignedOrder<2>},
        {RngOp::getOperationName(), givesUnsigned, emitInSignedOrder<2>},
        {ClampOp::getOperationName(), givesUnsigned, emitInSignedOrder<3>},
        {CompareOp::getOperationName(), [](Operation *op) { return isUnsigned(op->getOperand(0)); },
         emitSignedCompare},
        {ConvertOp::getOperationName(), convertsWithCare, emitUnsignedConvert},
        {"", [](Operation *op) { return impliesCarefulConvert(op) && !keepsUnsigned(op); },
         emitWithExplicitConverts},
        {"", hasUnsignedPositions, emitWithSignedPositions}};
    expandAll(getOperation(),
              [&](MLIRContext *, RewritePatternSet *set) { addExpansions(*set, expansions); });
    changeTypes(getOperation(), {signless, keepsUnsigned});
  }
};

} // namespace
} // namespace hlokit
