#include "hlokit/portable/Version.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::vhlo {

FailureOr<Version> Version::fromString(StringRef text) {
  SmallVector<StringRef, 3> parts;
  text.split(parts, '.');
  uint32_t numbers[3];
  if (parts.size() != 3)
    return failure();
  for (auto [part, number] : llvm::zip(parts, numbers))
    if (part.getAsInteger(10, number))
      return failure();
  return Version(numbers[0], numbers[1], numbers[2]);
}

Version Version::fromCompatibilityRequirement(CompatibilityRequirement requirement) {
  switch (requirement) {
  case CompatibilityRequirement::NONE:
    return getCurrentVersion();
  case CompatibilityRequirement::WEEK_4:
    return {1, 25, 1};
  case CompatibilityRequirement::WEEK_12:
    return {1, 20};
  case CompatibilityRequirement::MAX:
    break;
  }
  return getMinimumVersion();
}

FailureOr<int64_t> Version::getBytecodeVersion() const {
  constexpr std::pair<Version, int64_t> kContainers[] = {
      {{0, 15}, 6}, {{0, 14}, 4}, {{0, 12}, 3}, {{0, 10}, 1}, {getMinimumVersion(), 0}};
  if (!isNewerThanCurrent())
    for (auto [since, container] : kContainers)
      if (*this >= since)
        return container;
  return failure();
}

std::string Version::toString() const {
  return llvm::formatv("{0}.{1}.{2}", majorNumber, minorNumber, patchNumber);
}

Diagnostic &operator<<(Diagnostic &diagnostic, const Version &version) {
  return diagnostic << version.toString();
}

raw_ostream &operator<<(raw_ostream &os, const Version &version) {
  return os << version.toString();
}

} // namespace mlir::vhlo
