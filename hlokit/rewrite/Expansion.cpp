#include "hlokit/rewrite/Expansion.h"

#include "hlokit/rewrite/Retype.h"
#include "hlokit/rewrite/Shardings.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

#include <thread>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

Value asResult(TensorBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  Type element = getElementTypeOrSelf(type);
  if (isQuantized(type) && getElementTypeOrSelf(value) != element)
    return builder.emit<UniformQuantizeOp>(type, value);
  return retype(builder, builder.convert(value, element), type);
}

class ExpansionPattern : public RewritePattern {
public:
  ExpansionPattern(StringRef name, PatternBenefit benefit, MLIRContext *context,
                   Expansion expansion)
      : RewritePattern(name, benefit, context), expansion(expansion) {}
  ExpansionPattern(PatternBenefit benefit, MLIRContext *context, Expansion expansion)
      : RewritePattern(MatchAnyOpTypeTag(), benefit, context), expansion(expansion) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (expansion.applies && !expansion.applies(op))
      return failure();
    Operation *before = op->getPrevNode(), *after = op->getNextNode();
    assert(after && "a terminator is not expanded");
    TensorBuilder builder(op->getLoc(), static_cast<OpBuilder &>(rewriter));
    Replacements values = expansion.emit(builder, op);
    for (auto [value, type] : llvm::zip_equal(values, op->getResultTypes()))
      value = asResult(builder, value, type);
    replaceKeepingAnnotations(rewriter, op, values);

    // Sizes are read before it is known whether anything needs them.
    for (Operation *added = after->getPrevNode(); added != before;) {
      Operation *each = std::exchange(added, added->getPrevNode());
      bool isResult = llvm::any_of(values, [&](Value v) { return v.getDefiningOp() == each; });
      if (!isResult && !isAnnotated(each) && isOpTriviallyDead(each))
        rewriter.eraseOp(each);
    }
    return success();
  }

private:
  Expansion expansion;
};

struct ChangeFlag : RewriterBase::Listener {
  void notifyOperationErased(Operation *) override { isSet = true; }
  void notifyOperationModified(Operation *) override { isSet = true; }

  bool isSet = true;
};

} // namespace

void addExpansions(RewritePatternSet &patterns, ArrayRef<Expansion> expansions,
                   PatternBenefit benefit) {
  MLIRContext *context = patterns.getContext();
  for (const Expansion &expansion : expansions)
    if (expansion.opName.empty())
      patterns.add<ExpansionPattern>(benefit, context, expansion);
    else
      patterns.add<ExpansionPattern>(expansion.opName, benefit, context, expansion);
}

void expandAll(Operation *root, const FrozenRewritePatternSet &patterns) {
  for (ChangeFlag changed; std::exchange(changed.isSet, false);)
    walkAndApplyPatterns(root, patterns, &changed);
}

void expandAll(Operation *root, function_ref<void(MLIRContext *, RewritePatternSet *)> populate) {
  RewritePatternSet patterns(root->getContext());
  populate(root->getContext(), &patterns);
  expandAll(root, FrozenRewritePatternSet(std::move(patterns)));
}

Operation *copyWith(OpBuilder &builder, Operation *op, ValueRange operands, TypeRange types) {
  Operation *copy = op->clone();
  copy->setOperands(operands);
  for (auto [result, type] : llvm::zip(copy->getResults(), types))
    result.setType(type);
  for (StringRef name : kAnnotations)
    copy->removeDiscardableAttr(name);
  return builder.insert(copy);
}

RankedTensorType withElements(Value value, Type element) {
  return tensorOf(extentsOf(value), element);
}

Type dequantizedType(Type type) {
  if (!isTensorOf(type, Elements::Quantized))
    return type;
  auto tensor = cast<RankedTensorType>(type);
  return tensorOf(extentsOf(tensor),
                  cast<quant::QuantizedType>(tensor.getElementType()).getExpressedType());
}

Value dequantized(TensorBuilder &builder, Value value) {
  Type type = dequantizedType(value.getType());
  return type == value.getType() ? value : builder.emit<UniformDequantizeOp>(type, value);
}

bool obeysRules(Operation *op) {
  // Other threads may be reporting to the same context.
  ScopedDiagnosticHandler silence(op->getContext(),
                                  [own = std::this_thread::get_id()](Diagnostic &) {
                                    return success(std::this_thread::get_id() == own);
                                  });
  return succeeded(op->getName().verifyInvariants(op)) &&
         succeeded(op->getName().verifyRegionInvariants(op));
}

} // namespace hlokit
