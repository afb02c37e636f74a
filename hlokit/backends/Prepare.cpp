#include "hlokit/backends/Prepare.h"

#include "hlokit/backends/Arguments.h"
#include "hlokit/backends/Broadcasts.h"
#include "hlokit/backends/expand/Expansions.h"
#include "hlokit/backends/quant/Quantized.h"
#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/composite/Passes.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/raising/Raise.h"
#include "hlokit/rewrite/Guards.h"
#include "hlokit/support/OtherDialects.h"
#include "hlokit/support/Text.h"
#include "hlokit/transforms/ChloLowering.h"
#include "hlokit/transforms/Entry.h"
#include "hlokit/transforms/Passes.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

#define GEN_PASS_DEF_PREPAREPASS
#include "hlokit/backends/Passes.h.inc"

namespace {

#define GEN_PASS_REGISTRATION
#include "hlokit/backends/Passes.h.inc"

/// Holds the target's engine, which then runs the program as it is.
constexpr StringLiteral kPreparedFor = "hlokit.prepared_for";
/// What is to be inlined gets this name, so that one pass with its limits does it all.
constexpr StringLiteral kToInline = "hlokit.to_inline";
/// Why a composite of the catalogue was not named, from the profile until it is inlined.
constexpr StringLiteral kObjection = "hlokit.objection";

class Preparer {
public:
  Preparer(ModuleOp module, const PreparePassOptions &options, BackEndProfile profile)
      : module(module), options(options), rules(std::move(profile.targetRules)),
        target(std::move(profile.target)) {
    llvm::append_range(rules, profile.rules);
    for (const std::string &name : llvm::reverse(options.keep))
      target.keeps.insert(target.keeps.begin(), {name, {}, {}, {}});
    for (const ProfileRule &rule : rules)
      target.keeps.push_back({rule.name, {}, {}, {}});
  }

  FailureOr<Preparation> run() {
    HLOKIT_TRY(isolateEntry());
    HLOKIT_TRY(flatten());
    HLOKIT_TRY(settleTypes());
    HLOKIT_TRY(name());
    HLOKIT_TRY(legalize());
    countNames();
    module->setAttr(kPreparedFor, StringAttr::get(module.getContext(), target.engine));
    report.backEnd = options.backEnd;
    report.target = target;
    // These may point into the options.
    report.target.keeps.clear();
    return report;
  }

private:
  template <typename... Passes>
  LogicalResult runPasses(Passes... each) {
    auto passes = PassManager::on<ModuleOp>(module.getContext(), PassManager::Nesting::Implicit);
    passes.enableVerifier(false);
    (passes.addPass(std::move(each)), ...);
    return passes.run(module);
  }

  LogicalResult simplify() {
    return runPasses(createStablehloTargetIndependentOptimizationPass(), createCSEPass());
  }

  void note(const Twine &what, int64_t count) {
    if (count != 0)
      report.changed[what.str()] += count;
  }

  /// Leaves one public function, which takes arrays of known sizes and checks nothing.
  LogicalResult isolateEntry() {
    FailureOr<func::FuncOp> found = findEntryFunction(module);
    HLOKIT_TRY(found);
    entry = *found;
    entry.setName("main");
    entry.setPublic();
    // A back end that is not among the engines may read attributes of its own dialects.
    if (!target.engine.empty())
      dropOtherAttributes(module);
    if (entry.isExternal())
      return entry.emitError("the entry function has no body");
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (function != entry)
        function.setPrivate();
    if (!target.platform.empty())
      HLOKIT_TRY(bindHiddenArguments(module, target.platform));
    HLOKIT_TRY(runPasses(createSymbolDCEPass(), createBuildCompositesPass(),
                         createShapeLegalizeToStablehloPass(),
                         createStablehloLegalizeDeprecatedOpsPass({.failOnUnusedOps = false})));
    if (!target.keepsShardings)
      HLOKIT_TRY(runPasses(createStripShardingsPass()));
    HLOKIT_TRY(fixSizes(entry, options.shapes, options.dynamicSize));
    module.walk([&](Operation *op) { note("guards dropped", isGuard(op) ? 1 : 0); });
    stripGuards(module);
    return target.needsStaticShapes ? requireStaticSizes(entry, options.backEnd) : success();
  }

  /// Why the back end is not to see a composite; empty if it is.
  std::string objectionTo(CompositeOp op) const {
    for (const CompositeFilter &filter : target.keeps)
      if (filter.isFor(op))
        return filter.objectionTo(op);
    if (auto objection = op->getAttrOfType<StringAttr>(kObjection))
      return objection.str();
    return "the back end has no name for it";
  }

  /// Inlines calls, and the composites that `mayStay` refuses and the back end does not know.
  LogicalResult inlineUnknown(function_ref<bool(CompositeOp)> mayStay) {
    for (bool found = true; std::exchange(found, false);) {
      SymbolTable symbols(module);
      Callees callees(symbols);
      module.walk([&](func::CallOp call) {
        func::FuncOp callee = callees.calleeOf(call);
        if (!callee || !callee.getBody().hasOneBlock() || callees.summarize(callee).recursive ||
            (isAnnotated(call) && target.keepsShardings))
          return;
        OpBuilder builder(call);
        call->replaceAllUsesWith(CompositeOp::create(
            builder, call.getLoc(), call.getResultTypes(), call.getOperands(),
            {{"name", builder.getStringAttr(kToInline)}, {"decomposition", call.getCalleeAttr()}}));
        call.erase();
      });
      HLOKIT_TRY(runPasses(createInlineCompositesPass({.only = {kToInline.str()}})));
      // Those in the entry come first, so that each use is counted.
      for (Operation *scope : {entry.getOperation(), module.getOperation()})
        if (!found)
          scope->walk([&](CompositeOp op) {
            std::string objection = mayStay(op) ? "" : objectionTo(op);
            if (objection.empty() || (op.getNumResults() == 0 && isAnnotated(op)))
              return;
            if (scope == entry && !op.getName().starts_with("chlo."))
              ++report.left[{op.getName().str(), objection}];
            op.setName(kToInline);
            op->removeDiscardableAttr(kObjection);
            found = true;
          });
    }
    return runPasses(createSymbolDCEPass());
  }

  /// Opens all but what may yet get a name, so that raising sees the rest whole.
  LogicalResult flatten() {
    HLOKIT_TRY(catalogue::verifyAll(module));
    return inlineUnknown([&](CompositeOp op) {
      // Quantized weights are found from the plain ops.
      bool isQuantization =
          op.getName() == "hlokit.quantize" || op.getName() == "hlokit.dequantize";
      return op.getName().starts_with("chlo.") ||
             (!isQuantization &&
              llvm::any_of(rules, [&](const ProfileRule &rule) { return rule.isFor(op); }));
    });
  }

  LogicalResult settleTypes() {
    if (!target.narrowFloats.empty())
      note("ops on narrow floats computed in f32", targets::widenFloats(target, entry));
    if (target.weightBits.empty())
      return success();
    auto counts = targets::storeWeights(module, target.weightBits);
    HLOKIT_TRY(counts);
    for (auto [bits, count] : *counts)
      note("weights stored in " + Twine(bits) + " bits", count);
    return success();
  }

  /// Under a name, what could be folded would be computed in every run.
  LogicalResult inlineConstantComposites() {
    entry.walk([](CompositeOp op) {
      if (llvm::all_of(op.getOperands(), [](Value x) { return x.getDefiningOp<ConstantOp>(); }))
        op->setDiscardableAttr(kObjection,
                               StringAttr::get(op.getContext(), "its operands are constant"));
    });
    return inlineUnknown([](CompositeOp op) { return !op->hasAttr(kObjection); });
  }

  LogicalResult name() {
    if (rules.empty())
      return inlineUnknown([](CompositeOp) { return false; });
    raising::RaiseOptions raise{{}, options.explain};
    for (const catalogue::Entry *each : catalogue::entries())
      raise.operations.insert(each->name);
    module.walk([&](CompositeOp op) { raise.renamed.insert(op.getName()); });
    raising::raiseOperations(module, raise);
    HLOKIT_TRY(simplify());
    HLOKIT_TRY(inlineConstantComposites());
    if (!target.weightBits.empty())
      note("activations quantized", targets::typeActivations(module));
    applyProfile(rules, module, [](CompositeOp op, const ProfileRule &, StringRef objection) {
      if (objection.empty())
        op->removeDiscardableAttr(kObjection);
      else if (!op->hasAttr(kObjection))
        op->setDiscardableAttr(kObjection, StringAttr::get(op.getContext(), objection));
    });
    HLOKIT_TRY(inlineUnknown([](CompositeOp) { return false; }));
    module.walk([](CompositeOp op) { op->removeDiscardableAttr(kObjection); });
    return success();
  }

  LogicalResult legalize() {
    HLOKIT_TRY(lowerChloForArtifact(module));
    HLOKIT_TRY(inlineUnknown([](CompositeOp) { return false; }));
    HLOKIT_TRY(simplify());
    if (!target.version.empty())
      HLOKIT_TRY(runPasses(createStablehloCompatibilityExpanderPass(
          {.targetVersionOption = target.version.str(), .splitFma = true})));
    for (StringRef expansion : target.expansions) {
      FailureOr<int64_t> count = targets::expand(expansion, module);
      HLOKIT_TRY(count);
      note("ops expanded: " + expansion, *count);
    }
    for (const Target::Widening &widening : target.widenings)
      note("ops computed in " + shortType(widening.to), targets::widenOps(widening, module));
    // The simplifier could undo an expansion; the folder cannot.
    HLOKIT_TRY(runPasses(createStablehloAggressiveFolderPass(), createCSEPass()));
    targets::releaseWeights(module);
    restoreBroadcasts(module);
    unshareDecompositions(rules, module);
    return success();
  }

  void countNames() {
    entry.walk([&](Operation *op) {
      if (auto composite = dyn_cast<CompositeOp>(op))
        ++report.named[composite.getName().str()];
      else if (auto call = dyn_cast<CustomCallOp>(op))
        ++report.named[call.getCallTargetName().str()];
    });
  }

  ModuleOp module;
  func::FuncOp entry;
  const PreparePassOptions &options;
  ProfileRules rules;
  Target target;
  Preparation report;
};

struct Prepare : impl::PreparePassBase<Prepare> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(prepare(getOperation(), {backEnd, llvm::to_vector(shapes), dynamicSize,
                                        llvm::to_vector(keep), explain})))
      signalPassFailure();
  }
};

} // namespace

void registerBackEndPasses() { registerGeneratedPasses(); }

FailureOr<Preparation> prepare(ModuleOp module, const PreparePassOptions &options) {
  module.getContext()->loadDialect<StablehloDialect, chlo::ChloDialect, quant::QuantDialect>();
  FailureOr<BackEndProfile> profile = loadProfile(options.backEnd, module.getContext());
  HLOKIT_TRY(profile);
  FailureOr<Preparation> report = Preparer(module, options, std::move(*profile)).run();
  HLOKIT_TRY(report);
  HLOKIT_TRY(verify(module));
  return report;
}

} // namespace hlokit
