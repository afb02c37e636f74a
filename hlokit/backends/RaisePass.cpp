#include "hlokit/backends/Profile.h"
#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/composite/Passes.h"
#include "hlokit/raising/Patterns.h"
#include "hlokit/raising/Raise.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hlokit {

#define GEN_PASS_DEF_RAISECOMPOSITESPASS
#include "hlokit/composite/Passes.h.inc"

namespace {

class RaiseComposites : public impl::RaiseCompositesPassBase<RaiseComposites> {
public:
  using RaiseCompositesPassBase::RaiseCompositesPassBase;

  LogicalResult initialize(MLIRContext *context) override {
    options = {{}, explain};
    auto loadedPatterns = loadPatterns(patternFiles, context);
    auto loadedProfile = profileName.empty() ? BackEndProfile() : loadProfile(profileName, context);
    if (failed(loadedPatterns) || failed(loadedProfile))
      return failure();
    patterns = std::move(*loadedPatterns);
    profile = std::move(*loadedProfile);
    for (const ProfileRule &rule : profile)
      options.renamed.insert(rule.name);
    if (only.empty())
      options.operations.insert_range(knownNames());
    return success(succeeded(select(context, only, true)) &&
                   succeeded(select(context, except, false)));
  }

  void runOnOperation() override {
    // A profile passes on what a name says.
    if (!profile.empty() && failed(catalogue::verifyAll(getOperation())))
      return signalPassFailure();
    auto isRaised = [&](stablehlo::CompositeOp op) { return options.isRaised(op); };
    getOperation().walk([&](ModuleOp module) {
      for (const UserPattern &pattern : patterns)
        if (options.operations.contains(pattern.info.name))
          raisePattern(pattern, module, isRaised, explain);
      raising::raiseOperations(module, options);
      applyProfile(profile, module, explain);
    });
  }

private:
  SetVector<StringRef> knownNames() const {
    SetVector<StringRef> names(llvm::from_range, raising::operationNames);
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

  raising::RaiseOptions options;
  std::vector<UserPattern> patterns;
  BackEndProfile profile;
};

} // namespace
} // namespace hlokit
