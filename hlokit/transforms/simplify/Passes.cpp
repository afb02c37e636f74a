#include "hlokit/transforms/Passes.h"

#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Patterns.h"
#include "hlokit/transforms/simplify/RuleSet.h"
#include "hlokit/transforms/simplify/Sharing.h"

using namespace mlir;
using namespace hlokit::simplify;

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOAGGRESSIVEFOLDERPASS
#define GEN_PASS_DEF_STABLEHLOAGGRESSIVESIMPLIFICATIONPASS
#define GEN_PASS_DEF_STABLEHLOTARGETINDEPENDENTOPTIMIZATIONPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

using RuleFamilies = ArrayRef<void (*)(RuleSet &)>;

constexpr std::array kFolderFamilies = {addIdentityRules, addBranchRules, addReductionRules,
                                        addJoinRules};
constexpr std::array kImportFamilies = {addIdentityRules, addLoopRules, addLaneRules};
constexpr std::array kAllFamilies = {addIdentityRules,  addBranchRules,      addLoopRules,
                                     addReductionRules, addLaneRules,        addArithmeticRules,
                                     addLayoutRules,    addContractionRules, addSliceRules,
                                     addJoinRules,      addDynamicRules,     addCrossingRules};

template <typename Options>
SimplifySettings settingsOf(const Options &options) {
  SimplifySettings settings{.elementLimit = options.foldOpElementLimit};
  if constexpr (requires { options.optimizeFloat; }) {
    settings.mayFoldFloats = settings.mayDropZeroSigns = options.optimizeFloat;
    settings.assumesPureCalls = options.assumeNoUndeclaredSideEffects;
  } else {
    settings.mayFoldFloats = settings.mayGrowConstants = false;
  }
  return settings;
}

void addRuleSet(RewritePatternSet &patterns, RuleFamilies families,
                const SimplifySettings &settings, PatternBenefit benefit = 1) {
  auto rules = RewritePattern::create<RuleSet>(patterns.getContext(), settings, benefit);
  rules->addFolding();
  for (auto addFamily : families)
    addFamily(*rules);
  patterns.add(std::move(rules));
}

DenseSet<StringAttr> calledFunctionsOf(Operation *root) {
  DenseSet<StringAttr> names;
  root->walk([&](Operation *op) {
    if (StringAttr name = calleeName(op))
      names.insert(name);
    else if (auto call = dyn_cast<stablehlo::CustomCallOp>(op))
      for (auto callee : call.getCalledComputations().getAsRange<FlatSymbolRefAttr>())
        names.insert(callee.getAttr());
  });
  return names;
}

LogicalResult runRules(Operation *root, RuleFamilies families, SimplifySettings settings,
                       const std::optional<GreedyRewriteConfig> &config) {
  if (settings.elementLimit < 0)
    return emitError(root->getLoc(), "fold-op-element-limit must not be negative");
  DenseSet<StringAttr> called = calledFunctionsOf(root);
  if (isa<ModuleOp>(root))
    settings.calledFunctions = &called;
  RewritePatternSet patterns(root->getContext());
  addRuleSet(patterns, families, settings);
  FrozenRewritePatternSet frozen(std::move(patterns));
  if (!config)
    HLOKIT_TRY(applyPatterns(root, frozen));
  else if (failed(applyPatternsGreedily(root, frozen, *config)))
    return emitError(root->getLoc(), "the rewrites do not end within the limits that were set");
  shareConstants(root);
  root->walk(shareDecompositions);
  return success();
}

struct AggressiveFolder : impl::StablehloAggressiveFolderPassBase<AggressiveFolder> {
  using Base::Base;

  void runOnOperation() override {
    StablehloAggressiveFolderPassOptions options{assumeNoUndeclaredSideEffects, foldOpElementLimit,
                                                 optimizeFloat};
    if (failed(runRules(getOperation(), kFolderFamilies, settingsOf(options), config)))
      signalPassFailure();
  }

  std::optional<GreedyRewriteConfig> config;
};

struct AggressiveSimplification
    : impl::StablehloAggressiveSimplificationPassBase<AggressiveSimplification> {
  using Base::Base;

  void runOnOperation() override {
    StablehloAggressiveSimplificationPassOptions options{foldOpElementLimit};
    if (failed(runRules(getOperation(), kAllFamilies, settingsOf(options), config)))
      signalPassFailure();
  }

  std::optional<GreedyRewriteConfig> config;
};

struct TargetIndependentOptimization
    : impl::StablehloTargetIndependentOptimizationPassBase<TargetIndependentOptimization> {
  using Base::Base;

  void runOnOperation() override {
    StablehloTargetIndependentOptimizationPassOptions options{assumeNoUndeclaredSideEffects,
                                                              foldOpElementLimit, optimizeFloat};
    if (failed(runRules(getOperation(), kAllFamilies, settingsOf(options), config)))
      signalPassFailure();
  }

  std::optional<GreedyRewriteConfig> config;
};

template <typename PassType, typename Options>
std::unique_ptr<Pass> withConfig(Options options, GreedyRewriteConfig config) {
  auto pass = std::make_unique<PassType>(options);
  pass->config = config;
  return pass;
}

} // namespace

std::unique_ptr<Pass>
createStablehloAggressiveFolderPass(StablehloAggressiveFolderPassOptions options,
                                    GreedyRewriteConfig config) {
  return withConfig<AggressiveFolder>(options, config);
}

std::unique_ptr<Pass>
createStablehloAggressiveSimplificationPass(StablehloAggressiveSimplificationPassOptions options,
                                            GreedyRewriteConfig config) {
  return withConfig<AggressiveSimplification>(options, config);
}

std::unique_ptr<Pass> createStablehloTargetIndependentOptimizationPass(
    StablehloTargetIndependentOptimizationPassOptions options, GreedyRewriteConfig config) {
  return withConfig<TargetIndependentOptimization>(options, config);
}

void populateStablehloAggressiveFolderPatterns(MLIRContext *, RewritePatternSet *patterns,
                                               const StablehloAggressiveFolderPassOptions &options,
                                               PatternBenefit benefit) {
  addRuleSet(*patterns, kFolderFamilies, settingsOf(options), benefit);
}

void populateStablehloShapeFolderPatterns(MLIRContext *, RewritePatternSet *patterns,
                                          const StablehloAggressiveFolderPassOptions &options,
                                          PatternBenefit benefit) {
  SimplifySettings settings = settingsOf(options);
  settings.mayFoldFloats = false;
  addRuleSet(*patterns, {addIdentityRules}, settings, benefit);
}

void populateStablehloCanonicalizationPatterns(
    MLIRContext *, RewritePatternSet *patterns,
    const StablehloAggressiveSimplificationPassOptions &options, PatternBenefit benefit) {
  addRuleSet(*patterns, kAllFamilies, settingsOf(options), benefit);
}

void populateStablehloHloImportCanonicalizationPatterns(
    MLIRContext *, RewritePatternSet *patterns,
    const StablehloAggressiveSimplificationPassOptions &options) {
  addRuleSet(*patterns, kImportFamilies, settingsOf(options));
}

} // namespace hlokit
