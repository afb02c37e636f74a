#include "hlokit/backends/Attention.h"
#include "hlokit/backends/Layout.h"
#include "hlokit/backends/Masks.h"
#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Functions.h"
#include "hlokit/rewrite/Inline.h"
#include "hlokit/rewrite/Patterns.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/transforms/Transposes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using Operand = ProfileRule::Operand;

/// A rule at one composite.
struct RuleUse {
  RuleUse(const ProfileRule &rule, CompositeOp op)
      : rule(rule), op(op),
        result{.transpose = rule.resultTranspose, .reshape = rule.resultReshape} {
    if (op.getName() == "hlokit.attention" && catalogue::isValid(op))
      attention.emplace(rule, op);
    SmallVector<int64_t> numbers =
        attention ? attention->operandNumbers() : dimensionRange(0, op.getNumOperands());
    if (rule.operands)
      operands = llvm::filter_to_vector<0>(*rule.operands, [&](const Operand &operand) {
        return llvm::is_contained(numbers, operand.from);
      });
    else
      operands = llvm::map_to_vector<0>(numbers, [](int64_t from) { return Operand{from}; });
    listsAll = operands.size() == numbers.size();
  }

  /// For another composite than attention, whose adapter sees to its masks.
  bool needsAdditiveForm(const Operand &operand) const {
    return !attention && operand.isAdditiveMask &&
           isTensorOf(op->getOperand(operand.from).getType(), Elements::Bool);
  }

  const ProfileRule &rule;
  CompositeOp op;
  Operand result;
  std::optional<AttentionAdapter> attention;
  /// The rule's operands that the composite has.
  SmallVector<Operand, 0> operands;
  bool listsAll;
};

/// Why a rule that is for this composite cannot be used; empty if it can.
std::string objectionTo(const RuleUse &use) {
  const ProfileRule &rule = use.rule;
  CompositeOp op = use.op;
  if (std::string objection = rule.objectionTo(op); !objection.empty())
    return objection;
  if (!use.listsAll)
    return "the rule does not list all of its operands";
  if (use.attention && !use.attention->objection().empty())
    return use.attention->objection().str();
  for (const Operand &operand : use.operands) {
    Type type = op.getOperand(operand.from).getType();
    if (StringRef objection = objectionToLayout(operand, op, type); !objection.empty())
      return ("operand " + Twine(operand.from) + " " + objection).str();
    if (use.needsAdditiveForm(operand) &&
        (!cast<ShapedType>(type).hasStaticShape() ||
         !isTensorOf(op.getOperand(0).getType(), Elements::Float)))
      return "a boolean mask can only be made additive if it is static and the first operand is "
             "float";
  }
  if (!rule.resultTranspose.empty() || rule.resultReshape) {
    StringRef objection = op.getNumResults() == 1 ? objectionToLayout(use.result, op, op.getType(0))
                                                  : "is not its only one";
    if (!objection.empty())
      return ("its result " + objection).str();
  }
  for (const ProfileRule::NamedValue &attribute : rule.attributes)
    if (attribute.computed && !attribute.computed->attribute(op))
      return attribute.computed->text + " is not known";
  return {};
}

CompositeInfo describe(const ProfileRule &rule, CompositeOp op) {
  CompositeInfo info{rule.name.str(), {}, rule.version};
  for (const ProfileRule::NamedValue &attribute : rule.attributes)
    if (Attribute value = attribute.computed ? attribute.computed->attribute(op)
                          : attribute.copied ? op.getCompositeAttributes().get(attribute.copied)
                                             : attribute.literal)
      info.attributes.set(attribute.name, value);
  return info;
}

/// Frontend attributes can only be strings.
StringAttr asFrontendText(Attribute value) {
  if (auto string = dyn_cast<StringAttr>(value))
    return string;
  std::string text;
  llvm::raw_string_ostream os(text);
  value.print(os, /*elideType=*/true);
  return StringAttr::get(value.getContext(), text);
}

Operation *makeCustomCall(TensorBuilder &builder, const RuleUse &use, ValueRange operands) {
  CompositeOp op = use.op;
  auto types = llvm::map_to_vector(op.getResultTypes(),
                                   [&](Type type) { return laidOutType(use.result, op, type); });
  NamedAttrList attributes = describe(use.rule, op).attributes;
  auto call = builder.emit<CustomCallOp>(
      types, operands, NamedAttribute("call_target_name", builder.getStringAttr(use.rule.name)));
  if (use.rule.form == ProfileRule::Form::CallWithConfig) {
    call.setApiVersion(CustomCallApiVersion::API_VERSION_TYPED_FFI);
    call.setBackendConfigAttr(attributes.getDictionary(op.getContext()));
    return call;
  }
  NamedAttrList texts(op->getAttrOfType<DictionaryAttr>(kFrontendAttributes));
  for (NamedAttribute attribute : attributes)
    texts.set(attribute.getName(), asFrontendText(attribute.getValue()));
  call->setDiscardableAttr(kFrontendAttributes, texts.getDictionary(op.getContext()));
  op->removeDiscardableAttr(kFrontendAttributes);
  return call;
}

class ProfileWriter {
public:
  ProfileWriter(const ProfileRules &rules, ModuleOp module, RuleObserver observe)
      : rules(rules), observe(observe), outliner(module), callees(outliner.symbolTable()) {}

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
    for (const ProfileRule &rule : rules) {
      if (!rule.isFor(op))
        continue;
      RuleUse use(rule, op);
      func::FuncOp decomposition = callees.calleeOf(op);
      bool isPlain = op->getNumRegions() == 0 && decomposition.getBody().hasOneBlock() &&
                     !callees.summarize(decomposition).recursive;
      std::string objection =
          isPlain ? objectionTo(use) : "it has regions, or no decomposition that can be copied";
      observe(op, rule, objection);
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
      return layOut(builder, operand, op, value);
    });
    auto body = [&](OpBuilder &inside, ValueRange arguments) {
      TensorBuilder within(op.getLoc(), inside);
      return fill(within, arguments, use, inputs);
    };
    Operation *renamed =
        use.rule.form == ProfileRule::Form::Composite
            ? outliner.create(builder, op.getLoc(), describe(use.rule, op), values, body)
            : makeCustomCall(builder, use, values);
    // A sharding and a sharding rule speak of the old dimensions.
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      if (!llvm::is_contained({kMhloSharding, kSdySharding, kSdyShardingRule},
                              attribute.getName().getValue()))
        renamed->setDiscardableAttr(attribute.getName(), attribute.getValue());

    SmallVector<Value> results;
    for (auto [result, type] : llvm::zip(renamed->getResults(), op.getResultTypes()))
      results.push_back(undoLayout(builder, use.result, result, type));
    if (use.attention)
      results[0] = use.attention->adaptResult(builder, results[0]);
    op.replaceAllUsesWith(carryAnnotations(builder, op, results));
    op.erase();
    wroteAround |= use.rule.operands || !use.rule.resultTranspose.empty();
  }

  /// Writes the decomposition, between ops that undo what the rule did to `outside`.
  SmallVector<Value> fill(TensorBuilder &builder, ValueRange arguments, const RuleUse &use,
                          ArrayRef<Value> outside) {
    SmallVector<Value> inputs(use.op->getNumOperands());
    SmallVector<SplitMask> masks;
    for (auto [operand, argument] : llvm::zip(use.operands, arguments)) {
      Type type = outside[operand.from].getType();
      if (use.needsAdditiveForm(operand))
        type = cast<ShapedType>(type).clone(getElementTypeOrSelf(outside[0]));
      Value value = undoLayout(builder, operand, argument, type);
      if (use.needsAdditiveForm(operand))
        value = masks.emplace_back(builder, value).allowed();
      inputs[operand.from] = value;
    }
    SmallVector<Value> returned =
        use.attention && !use.attention->keepsDecomposition()
            ? SmallVector<Value>{use.attention->decompose(builder, inputs)}
            : copyBody(builder, callees.calleeOf(use.op), inputs, builder.getUnknownLoc());
    // A user for each result lets the step below replace it.
    auto end = func::ReturnOp::create(builder, use.op->getLoc(),
                                      llvm::map_to_vector(returned, [&](Value result) {
                                        return layOut(builder, use.result, use.op, result);
                                      }));
    for (SplitMask &mask : masks)
      mask.addBiasToScores();
    SmallVector<Value> results(end.getOperands());
    end.erase();
    return results;
  }

  const ProfileRules &rules;
  RuleObserver observe;
  bool wroteAround = false;
  Outliner outliner;
  Callees callees;
  DenseMap<std::pair<Value, Type>, Value> additiveMasks;
  AttentionAdapter::Shared attentionMasks;
};

} // namespace

void applyProfile(const ProfileRules &rules, ModuleOp module, RuleObserver observe) {
  if (rules.empty() || !ProfileWriter(rules, module, observe).run(module))
    return;
  // A back end's layout is often the model's own, which raising has just transposed away from.
  RewritePatternSet patterns(module.getContext());
  populateMergeTransposesPatterns(patterns);
  (void)applyPatterns(module, std::move(patterns));
}

void unshareDecompositions(const ProfileRules &rules, ModuleOp module) {
  llvm::StringSet<> names;
  for (const ProfileRule &rule : rules)
    if (rule.isUnshared)
      names.insert(rule.name);
  if (names.empty())
    return;
  SymbolTable symbols(module);
  DenseSet<Operation *> taken;
  // Copies go to the end of the module, so those inside a copy are reached too.
  Callees callees(symbols);
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk([&](CompositeOp op) {
      func::FuncOp shared = callees.calleeOf(op);
      if (!names.contains(op.getName()) || taken.insert(shared).second ||
          callees.summarize(shared).recursive)
        return;
      func::FuncOp copy = shared.clone();
      copy.setName((shared.getName() + "_" + Twine(taken.size())).str());
      copy.setPrivate();
      taken.insert(copy);
      setCalleeName(op, symbols.insert(copy));
    });
}

} // namespace hlokit
