#include "hlokit/backends/Attention.h"
#include "hlokit/backends/Masks.h"
#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Functions.h"
#include "hlokit/rewrite/Inline.h"
#include "hlokit/rewrite/Patterns.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/transforms/Transposes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using Operand = ProfileRule::Operand;

SmallVector<int64_t> inverse(ArrayRef<int64_t> permutation) {
  SmallVector<int64_t> inverted(permutation.size());
  for (auto [to, from] : llvm::enumerate(permutation))
    inverted[from] = to;
  return inverted;
}

Value transposed(OpBuilder &builder, Value value, ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return value;
  return TransposeOp::create(builder, value.getLoc(), value, permutation);
}

bool hasRank(Type type, ArrayRef<int64_t> permutation) {
  return permutation.empty() || isTensorOf(type, Elements::Any, permutation.size());
}

/// A rule at one composite.
struct RuleUse {
  RuleUse(const ProfileRule &rule, CompositeOp op) : rule(rule), op(op) {
    if (op.getName() == "hlokit.attention" && catalogue::isValid(op))
      attention.emplace(rule, op);
    SmallVector<int64_t> numbers =
        attention ? attention->operandNumbers() : dimensionRange(0, op.getNumOperands());
    if (rule.operands)
      operands = llvm::filter_to_vector(*rule.operands, [&](const Operand &operand) {
        return llvm::is_contained(numbers, operand.from);
      });
    else
      operands = llvm::map_to_vector(numbers, [](int64_t from) { return Operand{from}; });
    listsAll = operands.size() == numbers.size();
  }

  /// For another composite than attention, whose adapter sees to its masks.
  bool needsAdditiveForm(const Operand &operand) const {
    return !attention && operand.isAdditiveMask &&
           isTensorOf(op->getOperand(operand.from).getType(), Elements::Bool);
  }

  const ProfileRule &rule;
  CompositeOp op;
  std::optional<AttentionAdapter> attention;
  /// The rule's operands that the composite has.
  SmallVector<Operand> operands;
  bool listsAll;
};

bool isFor(const ProfileRule &rule, CompositeOp op) {
  return rule.from == op.getName() &&
         (!rule.when || llvm::all_of(rule.when, [&](NamedAttribute wanted) {
           return op.getCompositeAttributes().get(wanted.getName()) == wanted.getValue();
         }));
}

/// Why a rule that is for this composite cannot be used; empty if it can.
std::string objectionTo(const RuleUse &use) {
  const ProfileRule &rule = use.rule;
  CompositeOp op = use.op;
  for (StringRef name : rule.unless)
    if (op.getCompositeAttributes().contains(name))
      return ("it has the attribute '" + name + "'").str();
  for (const ProfileRule::Requirement *requirement : rule.requirements)
    if (!requirement->holds(op))
      return requirement->otherwise.str();
  if (!use.listsAll)
    return "the rule does not list all of its operands";
  if (use.attention && !use.attention->objection().empty())
    return use.attention->objection().str();
  for (const Operand &operand : use.operands) {
    Type type = op.getOperand(operand.from).getType();
    if (!hasRank(type, operand.transpose))
      return "an operand has another rank than the rule's transpose";
    if (use.needsAdditiveForm(operand) &&
        (!cast<ShapedType>(type).hasStaticShape() ||
         !isTensorOf(op.getOperand(0).getType(), Elements::Float)))
      return "a boolean mask can only be made additive if it is static and the first operand is "
             "float";
  }
  if (!rule.resultTranspose.empty() &&
      (op.getNumResults() != 1 || !hasRank(op.getType(0), rule.resultTranspose)))
    return "it does not have one result of the rank of the rule's transpose";
  for (const ProfileRule::NamedValue &attribute : rule.attributes)
    if (auto operand = attribute.operand) {
      auto type = *operand < op.getNumOperands()
                      ? dyn_cast<RankedTensorType>(op.getOperand(*operand).getType())
                      : nullptr;
      if (!type || (attribute.source == ProfileRule::NamedValue::Shape && !type.hasStaticShape()))
        return "the shape of an operand is not known";
    }
  return {};
}

CompositeInfo describe(const ProfileRule &rule, CompositeOp op) {
  using enum ProfileRule::NamedValue::Source;
  CompositeInfo info{rule.name.str(), {}, rule.version};
  Builder builder(op);
  for (const ProfileRule::NamedValue &attribute : rule.attributes) {
    Attribute value = attribute.value;
    if (attribute.source == Copy)
      value = op.getCompositeAttributes().get(cast<StringAttr>(value));
    else if (attribute.source == Shape)
      value = builder.getI64TensorAttr(tensorType(op.getOperand(*attribute.operand)).getShape());
    else if (attribute.source == LastAxis)
      value =
          builder.getI64IntegerAttr(tensorType(op.getOperand(*attribute.operand)).getRank() - 1);
    if (value)
      info.attributes.set(attribute.name, value);
  }
  return info;
}

class ProfileWriter {
public:
  ProfileWriter(const BackEndProfile &profile, ModuleOp module, bool explain)
      : profile(profile), explain(explain), outliner(module), callees(outliner.symbolTable()) {}

  /// Whether it wrote ops around a composite.
  bool run(ModuleOp module) {
    DenseSet<Operation *> mayGo;
    module.walk([&](CompositeOp op) {
      func::FuncOp decomposition = callees.calleeOf(op);
      if (decomposition && decomposition.isPrivate())
        mayGo.insert(decomposition);
    });
    (void)rewriteLiveFunctions(outliner.symbolTable(), mayGo, [&](func::FuncOp function) {
      rewriteAll(function);
      return success();
    });
    return wroteAround;
  }

private:
  void rewriteAll(func::FuncOp function) {
    function.walk([&](CompositeOp op) {
      if (std::optional<RuleUse> use = ruleFor(op))
        rewrite(*use);
    });
    additiveMasks.clear();
    attentionMasks.clear();
  }

  std::optional<RuleUse> ruleFor(CompositeOp op) {
    for (const ProfileRule &rule : profile) {
      if (!isFor(rule, op))
        continue;
      RuleUse use(rule, op);
      func::FuncOp decomposition = callees.calleeOf(op);
      bool isPlain = op->getNumRegions() == 0 && decomposition.getBody().hasOneBlock() &&
                     !callees.summarize(decomposition).recursive;
      std::string objection =
          isPlain ? objectionTo(use) : "it has regions, or no decomposition that can be copied";
      if (explain)
        emitRemark(op.getLoc(), op.getName() + (objection.empty() ? " becomes " : " is not made ") +
                                    rule.name + (objection.empty() ? "" : ": ") + objection);
      if (objection.empty())
        return use;
    }
    return std::nullopt;
  }

  void rewrite(RuleUse &use) {
    CompositeOp op = use.op;
    TensorBuilder builder(op.getLoc(), op);
    SmallVector<Value> inputs = use.attention
                                    ? use.attention->adaptOperands(builder, attentionMasks)
                                    : SmallVector<Value>(op.getOperands());
    auto values = llvm::map_to_vector(use.operands, [&](const Operand &operand) {
      Value value = inputs[operand.from];
      if (use.needsAdditiveForm(operand)) {
        Type element = getElementTypeOrSelf(op.getOperand(0));
        Value &shared = additiveMasks[{value, element}];
        value = shared = shared ? shared : additiveFormOf(value, cast<FloatType>(element));
      }
      return transposed(builder, value, operand.transpose);
    });
    CompositeOp renamed = outliner.create(
        builder, op.getLoc(), describe(use.rule, op), values,
        [&](OpBuilder &inside, ValueRange arguments) { return fill(inside, arguments, use); });
    // A sharding and a sharding rule speak of the old dimensions.
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      if (!llvm::is_contained({kMhloSharding, kSdySharding, kSdyShardingRule},
                              attribute.getName().getValue()))
        renamed->setDiscardableAttr(attribute.getName(), attribute.getValue());

    SmallVector<Value> results;
    for (Value result : renamed.getResults())
      results.push_back(transposed(builder, result, inverse(use.rule.resultTranspose)));
    if (use.attention)
      results[0] = use.attention->adaptResult(builder, results[0]);
    op.replaceAllUsesWith(carryAnnotations(builder, op, results));
    op.erase();
    wroteAround |= use.rule.operands || !use.rule.resultTranspose.empty();
  }

  /// Writes the decomposition, between ops that undo the rule's transposes.
  SmallVector<Value> fill(OpBuilder &builder, ValueRange arguments, const RuleUse &use) {
    SmallVector<Value> inputs(use.op->getNumOperands());
    SmallVector<SplitMask> masks;
    for (auto [operand, argument] : llvm::zip(use.operands, arguments)) {
      Value value = transposed(builder, argument, inverse(operand.transpose));
      if (use.needsAdditiveForm(operand))
        value = masks.emplace_back(builder, value).allowed();
      inputs[operand.from] = value;
    }
    SmallVector<Value> returned;
    if (use.attention && !use.attention->keepsDecomposition()) {
      TensorBuilder inside(use.op->getLoc(), builder);
      returned = {use.attention->decompose(inside, inputs)};
    } else {
      returned = copyBody(builder, callees.calleeOf(use.op), inputs, builder.getUnknownLoc());
    }
    // A user for each result lets the step below replace it.
    auto end = func::ReturnOp::create(
        builder, use.op->getLoc(), llvm::map_to_vector(returned, [&](Value result) {
          return transposed(builder, result, use.rule.resultTranspose);
        }));
    for (SplitMask &mask : masks)
      mask.addBiasToScores();
    SmallVector<Value> results(end.getOperands());
    end.erase();
    return results;
  }

  const BackEndProfile &profile;
  bool explain, wroteAround = false;
  Outliner outliner;
  Callees callees;
  DenseMap<std::pair<Value, Type>, Value> additiveMasks;
  AttentionAdapter::Shared attentionMasks;
};

} // namespace

void applyProfile(const BackEndProfile &profile, ModuleOp module, bool explain) {
  if (profile.empty() || !ProfileWriter(profile, module, explain).run(module))
    return;
  // A back end's layout is often the model's own, which raising has just transposed away from.
  RewritePatternSet patterns(module.getContext());
  populateMergeTransposesPatterns(patterns);
  (void)applyPatterns(module, std::move(patterns));
}

} // namespace hlokit
