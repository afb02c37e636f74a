#include "hlokit/transforms/expand/Compatibility.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/analysis/ReplicaGroups.h"
#include "hlokit/portable/Serialization.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/expand/Batching.h"
#include "hlokit/transforms/expand/Formulas.h"
#include "hlokit/transforms/expand/ScaledDots.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::expanding {
namespace {

constexpr Version kRangesSince(1, 9), kFmaSince(1, 24);
constexpr StringLiteral kGroups = "replica_groups";

bool promotesPlainInputs(Operation *op) {
  Type input = op->getOperand(0).getType();
  return !isQuantized(input) && llvm::any_of(op->getOpOperands(), [](OpOperand &operand) {
    Type promoted = promotedType(operand);
    return promoted && !isQuantized(promoted) &&
           getElementTypeOrSelf(promoted) != getElementTypeOrSelf(operand.get());
  });
}

Replacements emitOnPromotedInputs(TensorBuilder &builder, Operation *op) {
  auto operands = llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &operand) {
    Type promoted = promotedType(operand);
    return promoted && !isQuantized(promoted)
               ? builder.convert(operand.get(), getElementTypeOrSelf(promoted))
               : operand.get();
  });
  return copyWith(builder, op, operands)->getResults();
}

/// Older back ends need a channel to be used once, and a new one might be another program's.
bool hasSeparableOperands(Operation *op) {
  auto channel = op->getAttrOfType<ChannelHandleAttr>("channel_handle");
  return op->getNumOperands() > 1 && op->getNumOperands() == op->getNumResults() &&
         (!channel || channel.getHandle() <= 0);
}

Replacements emitForEachOperand(TensorBuilder &builder, Operation *op) {
  Replacements results;
  for (auto [operand, type] : llvm::zip_equal(op->getOperands(), op->getResultTypes())) {
    OperationState state(op->getLoc(), op->getName(), operand, type);
    state.propertiesAttr = op->getPropertiesAsAttribute();
    for (Region &region : op->getRegions()) {
      IRMapping copies;
      region.cloneInto(state.addRegion(), copies);
    }
    results.push_back(static_cast<OpBuilder &>(builder).create(state)->getResult(0));
  }
  return results;
}

bool hasGroupsAlongAxes(Operation *op) {
  auto groups = op->getAttrOfType<ReplicaGroupMeshAxesAttr>(kGroups);
  return groups && llvm::expectedToOptional(groupsAlongAxes(op, groups));
}

Replacements emitWithTableOfGroups(TensorBuilder &builder, Operation *op) {
  Operation *copy = copyWith(builder, op, op->getOperands());
  auto groups = op->getAttrOfType<ReplicaGroupMeshAxesAttr>(kGroups);
  copy->setAttr(kGroups, cantFail(groupsAlongAxes(op, groups)));
  return copy->getResults();
}

bool mixesSmallFloats(Operation *op) {
  Type lhs = getElementTypeOrSelf(op->getOperand(0)), rhs = getElementTypeOrSelf(op->getOperand(1));
  return lhs != rhs && lhs.isFloat(8) && rhs.isFloat(8);
}

/// It holds every float of 8 bits.
Replacements emitOnBfloat16(TensorBuilder &builder, Operation *op) {
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : MutableArrayRef(operands).take_front(2))
    operand = builder.convert(operand, builder.getBF16Type());
  return copyWith(builder, op, operands)->getResults();
}

bool hasWeakOrder(Operation *op) {
  return cast<CompareOp>(op).getCompareType() == ComparisonType::WEAKORDER &&
         isTensorOf(op->getOperand(0).getType(), Elements::Float | Elements::Quantized);
}

/// With one zero and one NaN left, the total order is the weak one.
Replacements emitInTotalOrder(TensorBuilder &builder, Operation *op) {
  auto compare = cast<CompareOp>(op);
  auto canonical = [&](Value operand) {
    ExprScope scope(builder, builder.sizesOf(operand));
    Expr x = atLeastSingle({scope, dequantized(builder, operand)});
    return select(isNan(x), kNan, select(x == 0, 0, x)).value;
  };
  Value lhs = canonical(compare.getLhs()), rhs = canonical(compare.getRhs());
  return {builder.emit<CompareOp>(lhs, rhs, compare.getComparisonDirection(),
                                  ComparisonType::TOTALORDER)};
}

template <bool isSplit>
Replacements emitMultiplyAdd(TensorBuilder &builder, Operation *op) {
  ExprScope scope(builder, builder.sizesOf(op->getOperand(0)));
  Expr a(scope, op->getOperand(0)), b(scope, op->getOperand(1)), c(scope, op->getOperand(2));
  if (!isSplit)
    return {fusedMultiplyAdd(a, b, c).value};
  Expr x = atLeastSingle(a), y = atLeastSingle(b), product = x * y;
  return {(product + atLeastSingle(c)).value};
}

struct Addition {
  Version since;
  std::initializer_list<StringRef> opNames;
  bool (*applies)(Operation *);
  Replacements (*emit)(TensorBuilder &, Operation *);
};

// clang-format off
const Addition kAdditions[] = {
  {{0, 17}, {"stablehlo.all_reduce", "stablehlo.reduce", "stablehlo.reduce_scatter",
             "stablehlo.reduce_window", "stablehlo.scatter"},
   promotesPlainInputs, emitOnPromotedInputs},
  {{1, 1}, {"stablehlo.dynamic_gather", "stablehlo.gather", "stablehlo.scatter"},
   hasBatchingDimensions, emitWithoutBatching},
  {{1, 4}, {"stablehlo.tan"}, hasDefaultAccuracy, emitFormula<tangent>},
  {{1, 5}, {"stablehlo.all_gather", "stablehlo.all_reduce", "stablehlo.all_to_all"},
   hasSeparableOperands, emitForEachOperand},
  {{1, 16}, {"stablehlo.all_gather", "stablehlo.all_reduce", "stablehlo.all_to_all",
             "stablehlo.collective_broadcast", "stablehlo.reduce_scatter"},
   hasGroupsAlongAxes, emitWithTableOfGroups},
  {{1, 20}, {"stablehlo.collective_broadcast"}, hasSeparableOperands, emitForEachOperand},
  {{1, 20}, {"stablehlo.convolution", "stablehlo.dynamic_conv"}, mixesSmallFloats, emitOnBfloat16},
  {{1, 22}, {"stablehlo.compare"}, hasWeakOrder, emitInTotalOrder},
  {{1, 23}, {"stablehlo.exp2"}, hasDefaultAccuracy, emitFormula<twoToThe>},
  {{1, 23}, {"stablehlo.log2"}, hasDefaultAccuracy, emitFormula<logBaseTwo>},
  {kFmaSince, {"stablehlo.fma"}, nullptr, emitMultiplyAdd<false>},
  {{1, 26}, {"stablehlo.dot_general"}, hasExpandableSides, emitPlainDot},
};
// clang-format on

/// Gives each location with a range its start instead, and says whether there was any.
bool dropRanges(Operation *root) {
  bool hasChanged = false;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FileLineColRange range) -> Attribute {
    Attribute start =
        FileLineColLoc::get(range.getFilename(), range.getStartLine(), range.getStartColumn());
    hasChanged |= start != range;
    return start;
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/false, /*replaceLocs=*/true);
  return hasChanged;
}

LogicalResult dropRangesIn(func::FuncOp function, PatternRewriter &rewriter) {
  rewriter.startOpModification(function);
  bool hasChanged = dropRanges(function);
  hasChanged ? rewriter.finalizeOpModification(function) : rewriter.cancelOpModification(function);
  return success(hasChanged);
}

} // namespace

OlderForms::OlderForms(MLIRContext *context, Version target) {
  context->loadDialect<StablehloDialect>();
  for (const Addition &addition : kAdditions)
    if (target < addition.since)
      for (StringRef name : addition.opNames) {
        expansions.push_back({name, addition.applies, addition.emit});
        byOp[OperationName(name, context)].push_back(expansions.back());
      }
}

bool OlderForms::wouldExpand(Operation *op) const {
  auto found = byOp.find(op->getName());
  return found != byOp.end() && llvm::any_of(found->second, [&](const Expansion &expansion) {
           return !expansion.applies || expansion.applies(op);
         });
}

void OlderForms::addTo(RewritePatternSet &patterns) const { addExpansions(patterns, expansions); }

} // namespace hlokit::expanding

namespace hlokit {

void populateStablehloCompatibilityExpanderPatterns(MLIRContext *context,
                                                    RewritePatternSet *patterns, Version target) {
  expanding::OlderForms(context, target).addTo(*patterns);
  if (target < expanding::kRangesSince)
    patterns->add(expanding::dropRangesIn);
}

#define GEN_PASS_DEF_STABLEHLOCOMPATIBILITYEXPANDERPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

class CompatibilityExpander
    : public impl::StablehloCompatibilityExpanderPassBase<CompatibilityExpander> {
public:
  using StablehloCompatibilityExpanderPassBase::StablehloCompatibilityExpanderPassBase;

  LogicalResult initialize(MLIRContext *context) override {
    FailureOr<Version> target = parseTarget(targetVersionOption, UnknownLoc::get(context));
    HLOKIT_TRY(target);
    RewritePatternSet set(context);
    expanding::OlderForms(context, *target).addTo(set);
    if (splitFma && *target < expanding::kFmaSince)
      addExpansions(set, Expansion{"stablehlo.fma", nullptr, expanding::emitMultiplyAdd<true>}, 2);
    patterns = std::move(set);
    dropsRanges = *target < expanding::kRangesSince;
    return success();
  }

  void runOnOperation() override {
    expandAll(getOperation(), patterns);
    if (dropsRanges)
      expanding::dropRanges(getOperation());
  }

private:
  FrozenRewritePatternSet patterns;
  bool dropsRanges = false;
};

} // namespace
} // namespace hlokit
