#include "hlokit/transforms/Serialize.h"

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
  if (target.empty())
    return withoutChlo(module, /*asComposites=*/true, [&](ModuleOp lowered) {
      FailureOr<Version> oldest = oldestVersion(lowered);
      return failed(oldest) ? failure()
                            : writeArtifact(lowered, std::max(*oldest, kFirstStable), os, options);
    });
  FailureOr<Version> version = parseTarget(target, UnknownLoc::get(module.getContext()));
  if (failed(version))
    return failure();
  return withoutChlo(module, *version >= kFirstWithComposites, [&](ModuleOp lowered) {
    return writeArtifact(lowered, *version, os, options);
  });
}

FailureOr<Version> oldestTarget(ModuleOp module) {
  FailureOr<Version> version;
  auto find = [&](ModuleOp lowered) { return version = oldestVersion(lowered); };
  if (failed(withoutChlo(module, /*asComposites=*/false, find)))
    return failure();
  return version;
}

} // namespace hlokit
