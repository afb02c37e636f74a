#include "hlokit/backends/Attention.h"

#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/rewrite/Expression.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;
using hlokit::expr::kInfinity;

namespace hlokit {
namespace {

constexpr int64_t kMaskOperand = 3, kKeyDimension = 3;

/// No real score outweighs a masked score this low. -1e9 is a little less in bf16.
constexpr double kHidingScore = -9e8;
/// The same for the scores of f16 operands, where models use -65504.
constexpr double kHidingHalfScore = -6e4;
/// Adding a score to this leaves it as it is.
constexpr double kAbsorbingScore = -1e30;

const ProfileRule::Operand *listed(const ProfileRule &rule, int64_t number) {
  if (rule.operands)
    for (const ProfileRule::Operand &operand : *rule.operands)
      if (operand.from == number)
        return &operand;
  return nullptr;
}

/// Whether the rule hands an attribute on, or is only for one value of it.
bool reads(const ProfileRule &rule, StringRef name) {
  return (rule.when && rule.when.contains(name)) ||
         llvm::any_of(rule.attributes, [&](const ProfileRule::NamedValue &attribute) {
           return attribute.copied && attribute.copied == name;
         });
}

/// Arithmetic on masks of rank 4, which are broadcast to each other.
class MaskScope {
public:
  MaskScope(TensorBuilder &builder, ArrayRef<Value> masks)
      : builder(builder), sizes(commonSizes(builder, masks)), scope(builder, sizes) {}

  Expr of(Value mask) {
    bool fits = llvm::equal(tensorType(mask).getShape(), sizes,
                            [](int64_t own, const Size &size) { return own == size.extent.size; });
    return {scope, fits ? mask : builder.broadcast(mask, sizes, {0, 1, 2, 3})};
  }
  Expr number(FloatType type, double value) {
    return {scope, scope.constant(FloatAttr::get(type, value))};
  }
  Expr ofRows(Value rows) { return {scope, builder.broadcast(rows, sizes, {0, 1, 2})}; }
  Value anyKey(Expr condition) { return builder.any(condition.value, kKeyDimension); }

private:
  static Sizes commonSizes(TensorBuilder &builder, ArrayRef<Value> masks) {
    Sizes common(4, 1);
    for (Value mask : masks)
      for (auto [size, own] : llvm::zip(common, mask ? builder.sizesOf(mask) : Sizes()))
        if (size.extent.size == 1)
          size = own;
    return common;
  }

  TensorBuilder &builder;
  Sizes sizes;
  expr::ExprScope scope;
};

/// q or the result, with zeros in the rows that are not `kept`. Null keeps all. This is a product,
/// since a select in every layer would cut a delegate's graph into pieces.
Value keepRows(TensorBuilder &builder, Value x, Value kept) {
  if (!kept)
    return x;
  Value factors = builder.convert(kept, getElementTypeOrSelf(x));
  return builder.emit<MulOp>(x.getType(), x,
                             builder.broadcast(factors, builder.sizesOf(x), {0, 1, 2}));
}

Value lowerTriangle(TensorBuilder &builder, Value q, Value k) {
  Sizes sizes = {1, 1, builder.sizesOf(q)[2], builder.sizesOf(k)[2]};
  Value queries = builder.iota(builder.getI32Type(), sizes, 2);
  Value keys = builder.iota(builder.getI32Type(), sizes, kKeyDimension);
  return builder.emit<CompareOp>(queries, keys, ComparisonDirection::GE);
}

} // namespace

AttentionAdapter::AttentionAdapter(const ProfileRule &rule, CompositeOp op)
    : rule(rule), op(op), maskedScore(catalogue::numberOf(op, "masked_score", -kInfinity)),
      isCausal(catalogue::flagOf(op, "causal")) {
  assert(catalogue::isValid(op));
  for (Value operand : op.getOperands().drop_front(kMaskOperand))
    (isTensorOf(operand.getType(), Elements::Bool) ? mask : bias) = operand;
  const ProfileRule::Operand *first = listed(rule, kMaskOperand);
  bool takesBoth =
      rule.operands ? listed(rule, kMaskOperand + 1) != nullptr : reads(rule, "masked_score");
  dropsMask = isCausal && rule.operands && !first && reads(rule, "causal");
  addsMask = mask && !dropsMask && ((first && first->isAdditiveMask) || (bias && !takesBoth));
  lacksMaskedScore =
      mask && maskedScore != -kInfinity && (addsMask || !reads(rule, "masked_score"));
  lacksZeroRows = catalogue::flagOf(op, "zero_empty_rows") && !reads(rule, "zero_empty_rows");
}

FloatType AttentionAdapter::addedType() const {
  return cast<FloatType>(getElementTypeOrSelf(bias ? bias : op.getOperand(0)));
}

double AttentionAdapter::addedScore() const {
  return FloatAttr::get(addedType(), maskedScore).getValueAsDouble();
}

StringRef AttentionAdapter::objection() const {
  if (addsMask && addedType().getWidth() < 16)
    return "its mask cannot be added in so narrow a type";
  if (!lacksMaskedScore)
    return {};
  bool isHalf = getElementTypeOrSelf(op.getOperand(0)).isF16();
  if (!(maskedScore <= (isHalf ? kHidingHalfScore : kHidingScore)))
    return "its masked_score is so high that hidden keys can get weight";
  if (bias && (!addsMask || std::isinf(addedScore())))
    return "its masked_score cannot be kept beside its bias";
  return {};
}

SmallVector<int64_t> AttentionAdapter::operandNumbers() const {
  SmallVector<int64_t> numbers = dimensionRange(0, addsMask ? 4 : op.getNumOperands());
  if (dropsMask)
    llvm::erase(numbers, kMaskOperand);
  return numbers;
}

bool AttentionAdapter::spreads(int64_t number) const {
  const ProfileRule::Operand *operand = listed(rule, number);
  auto isOne = [](Value each) { return !each || tensorType(each).getDimSize(kKeyDimension) == 1; };
  return operand && operand->spansKeys && number >= kMaskOperand &&
         tensorType(op.getOperand(1)).getDimSize(2) != 1 &&
         (addsMask ? isOne(mask) && isOne(bias) : isOne(op.getOperand(number)));
}

AttentionAdapter::Prepared AttentionAdapter::prepare(TensorBuilder &builder) const {
  // Every row of a triangle sees its first key.
  bool mayBeEmpty = bias || (mask && !isCausal);
  bool needsMean = lacksMaskedScore && mayBeEmpty &&
                   (!addsMask || addedScore() > kAbsorbingScore || std::isinf(addedScore()));
  bool needsZeros = lacksZeroRows && (bias || (mayBeEmpty && maskedScore == -kInfinity));
  if (!addsMask && !needsMean && !needsZeros)
    return {mask, bias, {}, {}};

  MaskScope scope(builder, {mask, bias});
  Prepared made{mask, bias, {}, {}};
  std::optional<Expr> seen = mask ? std::optional(scope.of(mask)) : std::nullopt;
  auto showEmptyRows = [&](Value filled) {
    seen = *seen | expr::apply("not", {scope.ofRows(filled)});
    made.mask = seen->value;
  };
  if (needsMean && !bias) {
    made.keptQueries = scope.anyKey(*seen);
    // With no finite score for hidden keys, an empty row sees all keys instead.
    if (!addsMask || std::isinf(addedScore()))
      showEmptyRows(made.keptQueries);
  }
  if (needsZeros && !bias)
    showEmptyRows(made.keptResults = scope.anyKey(*seen));
  if (!addsMask && !bias)
    return made;

  Expr added = bias ? scope.of(bias) : scope.number(addedType(), 0);
  if (mask)
    added = select(*seen, added, scope.number(addedType(), maskedScore));
  if (addsMask)
    made.mask = added.value;
  if (needsZeros && bias) {
    // The kernel must give something finite in a row that is then multiplied by zero.
    made.keptResults = scope.anyKey(added != -kInfinity);
    Expr filled = scope.ofRows(made.keptResults);
    if (mask && !addsMask)
      showEmptyRows(made.keptResults);
    if (addsMask)
      made.mask = select(filled, added, 0.0).value;
    else
      made.bias = select(filled, scope.of(bias), 0.0).value;
  }
  if (needsMean && bias) {
    // Hidden keys get weight unless one that is seen lies above them, or there are none.
    Value isAbove = scope.anyKey(added > addedScore());
    Value hidesNone = builder.emit<NotOp>(scope.anyKey(expr::apply("not", {*seen})));
    made.keptQueries = builder.emit<OrOp>(isAbove, hidesNone);
  }
  return made;
}

SmallVector<Value> AttentionAdapter::adaptOperands(TensorBuilder &builder, Shared &shared) {
  SmallVector<Value> operands = op.getOperands();
  auto [entry, isNew] =
      shared.try_emplace({op->getBlock(), &rule, dropsMask && !bias ? Value() : mask, bias,
                          op.getCompositeAttributes(), getElementTypeOrSelf(operands[0])});
  if (isNew)
    entry->second = prepare(builder);
  prepared = entry->second;

  operands[0] = keepRows(builder, operands[0], prepared.keptQueries);
  if (bias)
    operands.back() = prepared.bias;
  if (mask && !dropsMask)
    operands[kMaskOperand] = prepared.mask;
  for (int64_t number : operandNumbers())
    if (spreads(number)) {
      Sizes sizes = builder.sizesOf(operands[number]);
      sizes[kKeyDimension] = builder.sizesOf(operands[1])[2];
      operands[number] = builder.broadcast(operands[number], sizes, {0, 1, 2, 3});
    }
  return operands;
}

bool AttentionAdapter::keepsDecomposition() const {
  return !addsMask && !dropsMask && (!mask || prepared.mask.getType() == mask.getType()) &&
         (!bias || prepared.bias.getType() == bias.getType()) &&
         llvm::none_of(operandNumbers(), [&](int64_t number) { return spreads(number); });
}

Value AttentionAdapter::decompose(TensorBuilder &builder, ArrayRef<Value> operands) const {
  SmallVector<Value> inputs(operands);
  NamedAttrList attributes(op.getCompositeAttributes());
  if (lacksZeroRows)
    attributes.erase("zero_empty_rows");
  if (dropsMask)
    inputs[kMaskOperand] = lowerTriangle(builder, inputs[0], inputs[1]);
  if (addsMask) {
    // Unlike a sum, a select keeps the NaN of a hidden key out, as the program did.
    Value added = inputs[kMaskOperand];
    inputs.truncate(kMaskOperand);
    inputs.append({(MaskScope(builder, added).of(added) != addedScore()).value, added});
    attributes.set("masked_score", builder.getF64FloatAttr(addedScore()));
    attributes.erase("causal");
  }

  OwningOpRef<CompositeOp> meaning = op.clone();
  (*meaning)->setOperands(inputs);
  meaning->setCompositeAttributesAttr(attributes.getDictionary(builder.getContext()));
  return catalogue::buildDefinition(builder, *meaning, inputs)[0];
}

Value AttentionAdapter::adaptResult(TensorBuilder &builder, Value result) const {
  return keepRows(builder, result, prepared.keptResults);
}

} // namespace hlokit
