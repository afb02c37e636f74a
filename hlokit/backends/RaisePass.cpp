#include "hlokit/backends/RaisePass.h"

#include "hlokit/backends/Profile.h"
#include "hlokit/catalogue/Catalogue.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using hlokit::raising::UserPattern;

namespace hlokit {

#define GEN_PASS_DEF_RAISECOMPOSITESPASS
#include "hlokit/composite/Passes.h.inc"

namespace {

bool holdsCatalogueOperation(ModuleOp module) {
  auto stopAtOne = [](stablehlo::CompositeOp op) {
    return catalogue::isValid(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return module.walk(stopAtOne).wasInterrupted();
}

class RaiseComposites : public impl::RaiseCompositesPassBase<RaiseComposites> {
public:
  using RaiseCompositesPassBase::RaiseCompositesPassBase;
  RaiseComposites(RaiseCompositesPassOptions given, ArrayRef<raising::PatternModule> patternModules)
      : RaiseCompositesPassBase(std::move(given)), patternModules(patternModules) {}

  LogicalResult initialize(MLIRContext *context) override {
    options = {{}, explain};
    auto loadedPatterns = raising::loadPatterns(patternFiles, patternModules, context);
    auto loadedProfile = profileName.empty() ? BackEndProfile() : loadProfile(profileName, context);
    if (failed(loadedPatterns) || failed(loadedProfile))
      return failure();
    patterns = std::move(*loadedPatterns);
    areExamplesRaised = false;
    profile = std::move(loadedProfile->rules);
    for (const ProfileRule &rule : profile)
      options.renamed.insert(rule.name);
    if (only.empty())
      options.operations.insert_range(knownNames());
    return success(succeeded(select(context, only, true)) &&
                   succeeded(select(context, except, false)));
  }

  void runOnOperation() override {
    if (failed(catalogue::verifyAll(getOperation())))
      return signalPassFailure();
    raiseIn(getOperation());
  }

private:
  void raiseIn(ModuleOp module) {
    for (ModuleOp nested : module.getOps<ModuleOp>())
      raiseIn(nested);
    auto raisePatterns = [&](UserPattern::Example UserPattern::*form) {
      for (const UserPattern &pattern : patterns)
        if (func::FuncOp example = (pattern.*form).function;
            example && options.operations.contains(pattern.info.name))
          raising::raisePattern(pattern.info, example, module, options);
    };
    raisePatterns(&UserPattern::asWritten);
    raising::raiseOperations(module, options);
    if (!patterns.empty() && holdsCatalogueOperation(module)) {
      if (!std::exchange(areExamplesRaised, true))
        raising::raiseWithinExamples(patterns);
      raisePatterns(&UserPattern::onCatalogue);
    }
    applyProfile(profile, module, [&](auto op, const ProfileRule &rule, StringRef objection) {
      if (explain)
        emitRemark(op.getLoc(), op.getName() + (objection.empty() ? " becomes " : " is not made ") +
                                    rule.name + (objection.empty() ? "" : ": ") + objection);
    });
    unshareDecompositions(profile, module);
  }

  SetVector<StringRef> knownNames() const {
    SetVector<StringRef> names;
    for (const catalogue::Entry *entry : catalogue::entries())
      names.insert(entry->name);
    for (const UserPattern &pattern : patterns)
      names.insert(pattern.info.name);
    return names;
  }

  LogicalResult select(MLIRContext *context, ArrayRef<std::string> names, bool isWanted) {
    for (StringRef name : names) {
      name.consume_front("hlokit.");
      if (!knownNames().contains(name))
        return emitError(UnknownLoc::get(context), "cannot raise '")
               << name << "'; the operations are " << llvm::join(knownNames(), ", ");
      if (isWanted)
        options.operations.insert(name);
      else
        options.operations.erase(name);
    }
    return success();
  }

  std::vector<raising::PatternModule> patternModules;
  raising::RaiseOptions options;
  std::vector<UserPattern> patterns;
  bool areExamplesRaised = false;
  ProfileRules profile;
};

} // namespace

std::unique_ptr<Pass> createRaiseCompositesPass(RaiseCompositesPassOptions options,
                                                ArrayRef<raising::PatternModule> patterns) {
  return std::make_unique<RaiseComposites>(std::move(options), patterns);
}

} // namespace hlokit
