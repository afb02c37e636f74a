#include "hlokit/io/Serialization.h"

#include "hlokit/transforms/ChloLowering.h"

using namespace mlir;

namespace hlokit {
namespace {

constexpr Version kFirstWithComposites(0, 19), kFirstStable(1, 0);

/// Calls `use` with the module, or with a copy in which CHLO ops are lowered.
LogicalResult withoutChlo(ModuleOp module, bool asComposites,
                          function_ref<LogicalResult(ModuleOp)> use) {
  Dialect *chlo = module.getContext()->getLoadedDialect("chlo");
  auto findChlo = [&](Operation *op) {
    return op->getDialect() == chlo ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!chlo || !module.walk(findChlo).wasInterrupted())
    return use(module);
  OwningOpRef<ModuleOp> copy = module.clone();
  if (failed(asComposites ? lowerChloForArtifact(*copy) : lowerChlo(*copy)))
    return failure();
  return use(*copy);
}

} // namespace

LogicalResult serialize(ModuleOp module, StringRef target, raw_ostream &os,
                        ArtifactOptions options) {
  FailureOr<Version> version = kFirstStable;
  if (!target.empty() &&
      failed(version = parseTarget(target, UnknownLoc::get(module.getContext()))))
    return failure();
  return withoutChlo(module, *version >= kFirstWithComposites, [&](ModuleOp lowered) {
    if (target.empty()) {
      if (failed(version = oldestVersion(lowered)))
        return failure();
      version = Version(std::max(*version, kFirstStable));
    }
    return writeArtifact(lowered, *version, os, options);
  });
}

FailureOr<Version> oldestTarget(ModuleOp module) {
  FailureOr<Version> version;
  if (failed(withoutChlo(module, /*asComposites=*/false,
                         [&](ModuleOp lowered) { return version = oldestVersion(lowered); })))
    return failure();
  return version;
}

} // namespace hlokit

LogicalResult mlir::stablehlo::serializePortableArtifact(ModuleOp module, StringRef targetVersion,
                                                         raw_ostream &os, bool) {
  return hlokit::serialize(module, targetVersion, os);
}
