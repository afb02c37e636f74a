#include "hlokit/backends/Masks.h"
#include "hlokit/backends/Profile.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Functions.h"
#include "hlokit/rewrite/Inline.h"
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

/// A back end's layout is often the model's own, which raising has just transposed away from.
void mergeTransposes(Block &block) {
  for (TransposeOp outer : llvm::to_vector(block.getOps<TransposeOp>())) {
    auto inner = outer.getOperand().getDefiningOp<TransposeOp>();
    if (!inner)
      continue;
    auto both = llvm::map_to_vector(outer.getPermutation(),
                                    [&](int64_t d) { return inner.getPermutation()[d]; });
    OpBuilder builder(outer);
    Value merged = transposed(builder, inner.getOperand(), both);
    if (merged.getType() != outer.getType())
      continue;
    outer.replaceAllUsesWith(merged);
    outer.erase();
    if (inner.use_empty())
      inner.erase();
  }
}

bool hasRank(Type type, ArrayRef<int64_t> permutation) {
  return permutation.empty() || isTensorOf(type, Elements::Any, permutation.size());
}

/// The rule's operands that the composite has.
SmallVector<Operand> operandsFor(const ProfileRule &rule, CompositeOp op) {
  if (rule.operands)
    return llvm::filter_to_vector(
        *rule.operands, [&](const Operand &operand) { return operand.from < op.getNumOperands(); });
  return llvm::map_to_vector(llvm::seq<int64_t>(op.getNumOperands()),
                             [](int64_t from) { return Operand{from}; });
}

bool needsAdditiveForm(const Operand &operand, CompositeOp op) {
  return operand.isAdditiveMask &&
         isTensorOf(op.getOperand(operand.from).getType(), Elements::Bool);
}

bool isFor(const ProfileRule &rule, CompositeOp op) {
  return rule.from == op.getName() &&
         (!rule.when || llvm::all_of(rule.when, [&](NamedAttribute wanted) {
           return op.getCompositeAttributes().get(wanted.getName()) == wanted.getValue();
         }));
}

/// Why a rule that is for this composite cannot be used; empty if it can.
std::string objectionTo(const ProfileRule &rule, CompositeOp op) {
  for (StringRef name : rule.unless)
    if (op.getCompositeAttributes().contains(name))
      return ("it has the attribute '" + name + "'").str();
  for (const ProfileRule::Requirement *requirement : rule.requirements)
    if (!requirement->holds(op))
      return requirement->otherwise.str();
  SmallVector<Operand> operands = operandsFor(rule, op);
  if (operands.size() != op.getNumOperands())
    return "the rule does not list all of its operands";
  for (const Operand &operand : operands) {
    Type type = op.getOperand(operand.from).getType();
    if (!hasRank(type, operand.transpose))
      return "an operand has another rank than the rule's transpose";
    if (needsAdditiveForm(operand, op) &&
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

  void run(ModuleOp module) {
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
  }

private:
  void rewriteAll(func::FuncOp function) {
    SetVector<Block *> transposedIn;
    function.walk([&](CompositeOp op) {
      const ProfileRule *rule = ruleFor(op);
      if (rule && (rule->operands || !rule->resultTranspose.empty()))
        transposedIn.insert(op->getBlock());
      if (rule)
        rewrite(*rule, op);
    });
    for (Block *block : transposedIn)
      mergeTransposes(*block);
    additiveMasks.clear();
  }

  const ProfileRule *ruleFor(CompositeOp op) {
    for (const ProfileRule &rule : profile) {
      if (!isFor(rule, op))
        continue;
      func::FuncOp decomposition = callees.calleeOf(op);
      bool isPlain = op->getNumRegions() == 0 && decomposition.getBody().hasOneBlock() &&
                     !callees.summarize(decomposition).recursive;
      std::string objection = isPlain ? objectionTo(rule, op)
                                      : "it has regions, or no decomposition that can be copied";
      if (explain)
        emitRemark(op.getLoc(), op.getName() + (objection.empty() ? " becomes " : " is not made ") +
                                    rule.name + (objection.empty() ? "" : ": ") + objection);
      if (objection.empty())
        return &rule;
    }
    return nullptr;
  }

  void rewrite(const ProfileRule &rule, CompositeOp op) {
    OpBuilder builder(op);
    SmallVector<Operand> operands = operandsFor(rule, op);
    auto values = llvm::map_to_vector(operands, [&](const Operand &operand) {
      Value value = op.getOperand(operand.from);
      if (needsAdditiveForm(operand, op)) {
        Type element = getElementTypeOrSelf(op.getOperand(0));
        Value &shared = additiveMasks[{value, element}];
        value = shared = shared ? shared : additiveFormOf(value, cast<FloatType>(element));
      }
      return transposed(builder, value, operand.transpose);
    });
    CompositeOp renamed =
        outliner.create(builder, op.getLoc(), describe(rule, op), values,
                        [&](OpBuilder &inside, ValueRange arguments) {
                          return fill(inside, arguments, op, operands, rule.resultTranspose);
                        });
    renamed->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    for (auto [old, result] : llvm::zip(op.getResults(), renamed.getResults()))
      old.replaceAllUsesWith(transposed(builder, result, inverse(rule.resultTranspose)));
    op.erase();
  }

  /// Copies the old decomposition, between ops that undo what the rule does around it.
  SmallVector<Value> fill(OpBuilder &builder, ValueRange arguments, CompositeOp op,
                          ArrayRef<Operand> operands, ArrayRef<int64_t> resultTranspose) {
    SmallVector<Value> inputs(op.getNumOperands());
    SmallVector<SplitMask> masks;
    for (auto [operand, argument] : llvm::zip(operands, arguments)) {
      Value value = transposed(builder, argument, inverse(operand.transpose));
      if (needsAdditiveForm(operand, op))
        value = masks.emplace_back(builder, value).allowed();
      inputs[operand.from] = value;
    }
    SmallVector<Value> returned =
        copyBody(builder, callees.calleeOf(op), inputs, builder.getUnknownLoc());
    // A user for each result lets the steps below replace it.
    auto end = func::ReturnOp::create(builder, op.getLoc(),
                                      llvm::map_to_vector(returned, [&](Value result) {
                                        return transposed(builder, result, resultTranspose);
                                      }));
    for (SplitMask &mask : masks)
      mask.addBiasToScores();
    mergeTransposes(*builder.getBlock());
    SmallVector<Value> results(end.getOperands());
    end.erase();
    return results;
  }

  const BackEndProfile &profile;
  bool explain;
  Outliner outliner;
  Callees callees;
  DenseMap<std::pair<Value, Type>, Value> additiveMasks;
};

} // namespace

void applyProfile(const BackEndProfile &profile, ModuleOp module, bool explain) {
  if (!profile.empty())
    ProfileWriter(profile, module, explain).run(module);
}

} // namespace hlokit
