#include "hlokit/backends/Prepare.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Text.h"
#include "hlokit/transforms/Serialize.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace hlokit {

std::string Preparation::describe() const {
  std::string text = "Prepared for " + printable(backEnd) + ".\n";
  auto section = [&](StringRef title, const auto &counts, auto label) {
    if (!counts.empty())
      text += ("\n" + title + ":\n").str();
    for (const auto &[key, count] : counts)
      text += llvm::formatv("{0,6}  {1}\n", count, label(key)).str();
  };
  auto plain = [](const std::string &key) { return printable(key); };
  section("Named", named, plain);
  section("Left as plain ops", left,
          [](const auto &key) { return printable(key.first) + ": " + printable(key.second, 600); });
  section("Changed", changed, plain);
  return text;
}

FailureOr<OutputKind> outputKind(const Target &target, StringRef path, MLIRContext *context) {
  auto writes = [&](const Target &each) {
    return !each.engine.empty() && !each.suffix.empty() && path.ends_with_insensitive(each.suffix);
  };
  if (writes(target))
    return OutputKind::Compiled;
  for (const auto &[name, other] : shippedEngines(context))
    if (writes(other))
      return emitFileError(context, path)
             << "to write a " << other.suffix << " file, prepare for " << name;
  return path == "-" || path.ends_with_insensitive(".mlir") ? OutputKind::Text
                                                            : OutputKind::Artifact;
}

LogicalResult writePrepared(ModuleOp module, const Target &target, raw_ostream &os) {
  FailureOr<Version> oldest = oldestTarget(module), newest = Version::fromString(target.version);
  HLOKIT_TRY(oldest);
  // For the back end's own version, the writer says which op is too new.
  return serialize(module, succeeded(newest) && *oldest > *newest ? target.version : "", os);
}

} // namespace hlokit
