#include "hlokit/portable/Serialization.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/portable/read/OpReader.h"
#include "hlokit/portable/write/OpWriter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace hlokit::portable;

namespace hlokit {
namespace {

LogicalResult checkTarget(Version target, Location location) {
  if (succeeded(target.getBytecodeVersion()))
    return success();
  return emitError(location) << "cannot write version " << target << ": the target must be from "
                             << Version::getMinimumVersion() << " to "
                             << Version::getCurrentVersion();
}

LogicalResult checkNeeds(const Needs &needs, Version target) {
  if (needs.version <= target)
    return success();
  InFlightDiagnostic error = needs.culprit->emitOpError(needs.reason);
  if (!needs.reason.empty())
    error << " ";
  if (needs.version == kNever)
    return error << "cannot be stored in a portable artifact";
  return error << "needs version " << needs.version << " or later, but the target is " << target;
}

} // namespace

bool isArtifact(StringRef bytes) {
  std::optional<Header> header = readHeader(bytes);
  return header && header->producer.starts_with(kProducerPrefix);
}

OwningOpRef<ModuleOp> readArtifact(StringRef bytes, MLIRContext *context, StringRef fileName) {
  Fault fault(FileLineColLoc::get(context, fileName, 0, 0));
  std::optional<Header> header = readHeader(bytes);
  if (!header) {
    if (bytes.starts_with(kMagic))
      fault.damage() << "its header is invalid or cut short";
    else
      fault.refuse() << "this is neither a portable artifact nor MLIR bytecode";
    return nullptr;
  }
  FailureOr<Version> target = header->target();
  bool isNewer = succeeded(target) && target->isNewerThanCurrent();
  if (isNewer)
    fault.diagnosis = llvm::formatv("this artifact is of version {0}, and hlokit knows only what "
                                    "version {1} has",
                                    target->toString(), Version::getCurrentVersion().toString());
  else if (isArtifact(bytes))
    fault.diagnosis = "this artifact is damaged";

  context->loadDialect<func::FuncDialect, stablehlo::StablehloDialect>();
  Container container = readContainer(bytes, *header, fault);
  OwningOpRef<ModuleOp> module = fault ? nullptr : readOps(container, fault);
  if (module && failed(verify(*module))) {
    // The op's own error points into the program's source, if anywhere.
    (isNewer ? fault.damage() : fault.refuse()) << "the program in this file is invalid";
    return nullptr;
  }
  return module;
}

LogicalResult writeArtifact(ModuleOp module, Version target, raw_ostream &os,
                            ArtifactOptions options) {
  HLOKIT_TRY(checkTarget(target, module.getLoc()));
  OpWriter writer(module, target, options);
  HLOKIT_TRY(checkNeeds(writer.needs(), target));
  writer.writeTo(os);
  return success();
}

FailureOr<Version> parseTarget(StringRef text, Location location) {
  if (text == "current")
    return Version::getCurrentVersion();
  FailureOr<Version> target = Version::fromString(text);
  if (failed(target))
    return emitError(location) << "the target must be 'current' or a version such as 1.9.0, not '"
                               << text << "'";
  HLOKIT_TRY(checkTarget(*target, location));
  return target;
}

FailureOr<Version> oldestVersion(ModuleOp module) {
  // A later target would store defaults that themselves need a later version.
  OpWriter writer(module, Version::getMinimumVersion(), {.stripLocations = true});
  HLOKIT_TRY(checkNeeds(writer.needs(), Version::getCurrentVersion()));
  return std::max(writer.needs().version, writer.needs().unchangedSince);
}

} // namespace hlokit

namespace mlir::stablehlo {

OwningOpRef<ModuleOp> deserializePortableArtifact(StringRef bytes, MLIRContext *context) {
  return hlokit::readArtifact(bytes, context);
}

FailureOr<vhlo::Version> getPortableArtifactVersion(StringRef bytes) {
  std::optional<Header> header = readHeader(bytes);
  if (!header)
    return failure();
  return header->target();
}

} // namespace mlir::stablehlo
