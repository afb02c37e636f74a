#include "hlokit/transforms/ChloLowering.h"

#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Retype.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/chlo/Functions.h"
#include "hlokit/transforms/chlo/Structured.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::lowering {
namespace {

using Unary = Expr (*)(Expr);
using Binary = Expr (*)(Expr, Expr);

Unary unaryFunction(StringRef name) {
  return llvm::StringSwitch<Unary>(name)
      .Case("_asin_acos_kernel", asinAcosKernel)
      .Case("acos", acos)
      .Case("acosh", acosh)
      .Case("asin", asin)
      .Case("asinh", asinh)
      .Case("atan", atan)
      .Case("atanh", atanh)
      .Case("bessel_i1e", besselI1e)
      .Case("cosh", cosh)
      .Case("digamma", digamma)
      .Case("erf", erf)
      .Case("erf_inv", erfInv)
      .Case("erfc", erfc)
      .Case(
          "is_inf", +[](Expr x) { return abs(x) == kInfinity; })
      .Case(
          "is_neg_inf", +[](Expr x) { return x == -kInfinity; })
      .Case(
          "is_pos_inf", +[](Expr x) { return x == kInfinity; })
      .Case("lgamma", lgamma)
      .Case("sinh", sinh)
      .Default(nullptr);
}

Expr widened(Expr x) {
  auto type = dyn_cast<FloatType>(x.element());
  return type && type.getWidth() < 32 ? x.as(Float32Type::get(type.getContext())) : x;
}

/// `name` is that of a CHLO op, or else of a StableHLO op.
Expr applyFunction(StringRef name, ArrayRef<Expr> operands) {
  Expr x = operands.front(), y = operands.back();
  if (Unary function = unaryFunction(name))
    return function(widened(x));
  if (name == "zeta" || name == "polygamma") {
    Expr first = widened(x), second = widened(y);
    return name == "zeta" ? zeta(first, second) : polygamma(first, second);
  }
  if (name == "next_after")
    return nextAfter(x, y);
  if (name == "mulhi")
    return multiplyHigh(x, y);
  if (name == "conj")
    return conj(x);
  return name == "square" ? square(x) : apply(name, operands);
}

/// The size that two sizes broadcast to.
Size broadcastSize(TensorBuilder &builder, const Size &a, const Size &b) {
  if (a.extent.isStatic())
    return a.extent.size == 1 ? b : a;
  if (b.extent.isStatic())
    return b.extent.size == 1 ? a : b;
  Value isOne = builder.emit<CompareOp>(a.value, builder.scalar(1), EQ);
  return {leastSpecific(a.extent, b.extent), builder.emit<SelectOp>(isOne, b.value, a.value)};
}

/// Operands of lower rank go along `broadcast_dimensions`, or else along the last dimensions.
Values broadcastOperands(TensorBuilder &builder, Operation *op) {
  int64_t rank = tensorType(op->getResult(0)).getRank();
  auto given = op->getAttrOfType<DenseI64ArrayAttr>("broadcast_dimensions");
  auto dimensionsOf = [&](Value operand) {
    int64_t own = tensorType(operand).getRank();
    return given && own < rank && given.size() == own ? llvm::to_vector(given.asArrayRef())
                                                      : dimensionRange(rank - own, rank);
  };
  Sizes sizes(rank, 1);
  for (Value operand : op->getOperands())
    for (auto [dimension, size] : llvm::zip(dimensionsOf(operand), builder.sizesOf(operand)))
      sizes[dimension] = broadcastSize(builder, sizes[dimension], size);
  return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return builder.broadcast(operand, sizes, dimensionsOf(operand));
  });
}

Values lowerCompare(TensorBuilder &builder, chlo::BroadcastCompareOp op) {
  Values operands = broadcastOperands(builder, op);
  auto order = op.getCompareType().value_or(chlo::ComparisonType::NOTYPE);
  return {builder.emit<CompareOp>(
      operands[0], operands[1],
      *symbolizeComparisonDirection(stringifyComparisonDirection(op.getComparisonDirection())),
      *symbolizeComparisonType(stringifyComparisonType(order)))};
}

Values lowerConstantLike(TensorBuilder &builder, chlo::ConstantLikeOp op) {
  return {builder.splat(op.getValue(), builder.sizesOf(op.getOperand()))};
}

FailureOr<Values> lowerElementwise(TensorBuilder &builder, Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (isa<chlo::BesselI1eOp>(op) && elementKind(op->getResult(0).getType()) == Elements::Complex)
    return op->emitOpError("cannot be lowered for complex numbers");
  Values values =
      name.consume_front("broadcast_") ? broadcastOperands(builder, op) : Values(op->getOperands());
  ExprScope scope(builder, builder.sizesOf(values.front()));
  auto operands = llvm::map_to_vector(values, [&](Value value) { return Expr(scope, value); });
  Value result = applyFunction(name, operands).value;
  // The scale of a quantized result does not follow from the operands.
  if (Type declared = op->getResult(0).getType(); isQuantized(declared))
    result.setType(declared);
  return Values{result};
}

FailureOr<Values> emitLowering(TensorBuilder &builder, Operation *op) {
  unsigned kinds = Elements::Plain | (op->hasTrait<chlo::Broadcasting>() ? Elements::PerTensor : 0);
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes())))
    if (!isTensorOf(type, kinds))
      return op->emitOpError("cannot be lowered for the unranked or quantized type ") << type;
  return llvm::TypeSwitch<Operation *, FailureOr<Values>>(op)
      .Case([&](chlo::ConstantOp op) {
        return Values{builder.emit<ConstantOp>(Attribute(op.getValue()))};
      })
      .Case([&](chlo::ConstantLikeOp op) { return lowerConstantLike(builder, op); })
      .Case([&](chlo::BroadcastCompareOp op) { return lowerCompare(builder, op); })
      .Case([&](chlo::TopKOp op) { return lowerTopK(builder, op); })
      .Case([&](chlo::RaggedDotOp op) { return lowerRaggedDot(builder, op); })
      .Case([&](chlo::ScanOp op) { return lowerScan(builder, op); })
      .Default([&](Operation *op) { return lowerElementwise(builder, op); });
}

LogicalResult lower(Operation *op) {
  Operation *before = op->getPrevNode();
  TensorBuilder builder(op->getLoc(), op);
  FailureOr<Values> values = emitLowering(builder, op);
  HLOKIT_TRY(values);
  for (auto [result, value] : llvm::zip(op->getResults(), *values))
    value = retype(builder, builder.convert(value, getElementTypeOrSelf(result)), result.getType());
  op->replaceAllUsesWith(carryAnnotations(builder, op, *values));
  // Sizes are read before it is known whether anything needs them.
  SmallVector<Operation *> added;
  for (Operation *each = op->getPrevNode(); each != before; each = each->getPrevNode())
    added.push_back(each);
  eraseIfUnused(added, isMemoryEffectFree);
  op->erase();
  return success();
}

} // namespace
} // namespace hlokit::lowering

namespace hlokit {

LogicalResult lowerChlo(ModuleOp module) {
  module.getContext()->loadDialect<StablehloDialect>();
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    return isa_and_present<chlo::ChloDialect>(op->getDialect()) ? lowering::lower(op) : success();
  });
  return failure(result.wasInterrupted());
}

#define GEN_PASS_DEF_CHLOLEGALIZETOSTABLEHLOPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct ChloLegalizeToStablehlo : impl::ChloLegalizeToStablehloPassBase<ChloLegalizeToStablehlo> {
  void runOnOperation() override {
    if (failed(lowerChlo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace hlokit
