// Each op is replaced with StableHLO ops, between casts to tensors and back. Then the types of
// functions and regions change too, and with that the casts go.

#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Expansion.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/rewrite/TypeChange.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/expand/ShapeArithmetic.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::expanding {
namespace {

/// What an earlier rewrite has cast to `value`, whose type may say more, or else `value`.
Value beforeCast(Value value) {
  auto cast = value.getDefiningOp<UnrealizedConversionCastOp>();
  return cast && cast.getInputs().size() == 1 && cast.getNumResults() == 1 &&
                 areCompatible(cast.getInputs()[0].getType(), asTensorType(value.getType()))
             ? cast.getInputs()[0]
             : value;
}

Value castTo(TensorBuilder &builder, Value value, Type type) {
  return value.getType() == type
             ? value
             : builder.emit<UnrealizedConversionCastOp>(type, value).getResult(0);
}

Value asTensor(TensorBuilder &builder, Value value) {
  value = beforeCast(value);
  return castTo(builder, value, asTensorType(value.getType()));
}

bool hasTensorForm(Operation *op) {
  auto fits = [](Type type) { return isTensorOf(asTensorType(type), Elements::Any); };
  if (!llvm::all_of(op->getOperandTypes(), fits) || !llvm::all_of(op->getResultTypes(), fits))
    return false;
  // The other ops of the shape dialect take lists, whose lengths must be known.
  if (isa<shape::ShapeDialect>(op->getDialect()) && !isa<shape::ShapeOfOp, shape::DimOp>(op))
    return llvm::all_of(op->getOperands(), [](Value operand) {
      return cast<ShapedType>(asTensorType(beforeCast(operand).getType())).hasStaticShape();
    });
  if (auto compare = dyn_cast<arith::CmpIOp>(op);
      compare && stringifyCmpIPredicate(compare.getPredicate()).starts_with("u"))
    return false;
  // In arith, true is the number -1.
  return !isa<arith::ArithDialect>(op->getDialect()) || op->getNumOperands() == 0 ||
         isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op) ||
         (!getElementTypeOrSelf(op->getOperand(0)).isInteger(1) &&
          (isa<arith::CmpIOp>(op) || !getElementTypeOrSelf(op->getResult(0)).isInteger(1)));
}

class ShapeOpPattern : public RewritePattern {
public:
  ShapeOpPattern(StringRef name, MLIRContext *context, ShapeOpEmitter emit)
      : RewritePattern(name, 1, context), emit(std::move(emit)) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (!hasTensorForm(op))
      return failure();
    TensorBuilder builder(op->getLoc(), static_cast<OpBuilder &>(rewriter));
    auto operands =
        llvm::map_to_vector(op->getOperands(), [&](Value v) { return asTensor(builder, v); });
    Value result = carryAnnotations(builder, op, emit(builder, op, operands)).front();
    rewriter.replaceOp(op, castTo(builder, result, op->getResult(0).getType()));
    return success();
  }

private:
  ShapeOpEmitter emit;
};

/// The constraints of its witness have become assertions before it.
LogicalResult inlineAssuming(shape::AssumingOp op, PatternRewriter &rewriter) {
  if (beforeCast(op.getWitness()) == op.getWitness())
    return failure();
  Block &body = op.getDoRegion().front();
  Operation *yield = body.getTerminator();
  rewriter.inlineBlockBefore(&body, op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

bool isSizeList(Value value) { return isTensorOf(value.getType(), Elements::Index); }

bool takesSizeLists(Operation *op) {
  return isa_and_present<StablehloDialect>(op->getDialect()) && !hasOpaqueMeaning(op) &&
         llvm::any_of(op->getOperands(), isSizeList) &&
         llvm::none_of(op->getResults(), isSizeList) && !op->hasTrait<OpTrait::IsTerminator>();
}

Replacements emitWithIntegerLists(TensorBuilder &builder, Operation *op) {
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isSizeList(operand) ? asTensor(builder, operand) : operand;
  });
  return copyWith(builder, op, operands)->getResults();
}

} // namespace
} // namespace hlokit::expanding

namespace hlokit {

void populateShapeToStablehloPatterns(MLIRContext *context, RewritePatternSet *patterns) {
  using namespace expanding;
  forEachShapeOp([&](StringRef name, ShapeOpEmitter emit) {
    patterns->add<ShapeOpPattern>(name, context, std::move(emit));
  });
  patterns->add(inlineAssuming);
  addExpansions(*patterns, Expansion{"", takesSizeLists, emitWithIntegerLists});
}

#define GEN_PASS_DEF_SHAPELEGALIZETOSTABLEHLOPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct ShapeLegalizeToStablehlo : impl::ShapeLegalizeToStablehloPassBase<ShapeLegalizeToStablehlo> {
  void runOnOperation() override {
    Operation *root = getOperation();
    expandAll(root, populateShapeToStablehloPatterns);
    auto refuse = [](Operation *op) -> WalkResult {
      if (!llvm::is_contained({"shape", "tensor"}, op->getName().getDialectNamespace()))
        return WalkResult::advance();
      return op->emitOpError("has no form in StableHLO, where every rank must be known");
    };
    if (root->walk<WalkOrder::PreOrder>(refuse).wasInterrupted())
      return signalPassFailure();
    changeTypes(root, {expanding::asTensorType, [](Operation *op) {
                         return hasOpaqueMeaning(op) ||
                                !llvm::is_contained({"builtin", "func", "stablehlo"},
                                                    op->getName().getDialectNamespace());
                       }});
    // A size that is picked from a shape leaves the others unused.
    SmallVector<Operation *> ops;
    root->walk([&](Operation *op) { ops.push_back(op); });
    eraseIfUnused(ArrayRef(ops).drop_back(), [](Operation *op) {
      return op->getNumResults() == 1 && isMemoryEffectFree(op) && !isAnnotated(op) &&
             isTensorOf(op->getResult(0).getType(), Elements::Signed) &&
             tensorType(op->getResult(0)).getRank() < 2;
    });
  }
};

} // namespace
} // namespace hlokit
