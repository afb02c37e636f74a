#include "hlokit/transforms/Serialize.h"

#include "hlokit/transforms/ChloLowering.h"
#include "hlokit/transforms/expand/Compatibility.h"

using namespace mlir;

namespace hlokit {
namespace {

constexpr Version kFirstWithComposites(0, 19), kFirstStable(1, 0);
constexpr Version kNewest = Version::getCurrentVersion();

/// Calls `use` with the module, or with a copy in which CHLO ops are lowered and the ops that
/// `target` lacks are expanded.
LogicalResult withOpsOf(Version target, ModuleOp module, bool asComposites,
                        function_ref<LogicalResult(ModuleOp)> use) {
  MLIRContext *context = module.getContext();
  Dialect *chlo = context->getLoadedDialect("chlo");
  expanding::OlderForms olderForms(context, target);
  auto findWork = [&](Operation *op) {
    bool isWork = (chlo && op->getDialect() == chlo) || olderForms.wouldExpand(op);
    return isWork ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!module.walk(findWork).wasInterrupted())
    return use(module);
  OwningOpRef<ModuleOp> copy = module.clone();
  HLOKIT_TRY(asComposites ? lowerChloForArtifact(*copy) : lowerChlo(*copy));
  expandAll(*copy, [&](MLIRContext *, RewritePatternSet *set) { olderForms.addTo(*set); });
  return use(*copy);
}

} // namespace

LogicalResult serialize(ModuleOp module, StringRef target, raw_ostream &os,
                        ArtifactOptions options) {
  if (target.empty())
    return withOpsOf(kNewest, module, /*asComposites=*/true, [&](ModuleOp lowered) {
      FailureOr<Version> oldest = oldestVersion(lowered);
      return failed(oldest) ? failure()
                            : writeArtifact(lowered, std::max(*oldest, kFirstStable), os, options);
    });
  FailureOr<Version> version = parseTarget(target, UnknownLoc::get(module.getContext()));
  if (failed(version))
    return failure();
  return withOpsOf(*version, module, *version >= kFirstWithComposites,
                   [&](ModuleOp lowered) { return writeArtifact(lowered, *version, os, options); });
}

FailureOr<Version> oldestTarget(ModuleOp module) {
  FailureOr<Version> version;
  auto find = [&](ModuleOp lowered) { return version = oldestVersion(lowered); };
  if (failed(withOpsOf(kNewest, module, /*asComposites=*/false, find)))
    return failure();
  return version;
}

} // namespace hlokit
