#pragma once

#include "mlir/IR/Diagnostics.h"

#include <compare>
#include <string>

namespace mlir::vhlo {

/// A release of the portable format, such as 1.9.0.
class Version {
public:
  /// How much older than this release a consumer may be.
  enum class CompatibilityRequirement { NONE, WEEK_4, WEEK_12, MAX };

  constexpr Version(int64_t majorNumber, int64_t minorNumber, int64_t patchNumber = 0)
      : majorNumber(majorNumber), minorNumber(minorNumber), patchNumber(patchNumber) {}

  /// Accepts exactly three numbers with dots between them.
  static FailureOr<Version> fromString(StringRef text);
  static Version fromCompatibilityRequirement(CompatibilityRequirement requirement);
  static constexpr Version getCurrentVersion() { return {1, 27}; }
  static constexpr Version getMinimumVersion() { return {0, 9}; }

  int64_t getMajor() const { return majorNumber; }
  int64_t getMinor() const { return minorNumber; }
  int64_t getPatch() const { return patchNumber; }

  /// Patch releases do not change the format, so they do not count.
  bool isNewerThanCurrent() const {
    return Version(majorNumber, minorNumber) > getCurrentVersion();
  }

  /// The version of MLIR's container that this release uses; fails if we cannot write the release.
  FailureOr<int64_t> getBytecodeVersion() const;

  std::string toString() const;

  auto operator<=>(const Version &) const = default;

private:
  int64_t majorNumber, minorNumber, patchNumber;
};

Diagnostic &operator<<(Diagnostic &diagnostic, const Version &version);
raw_ostream &operator<<(raw_ostream &os, const Version &version);

} // namespace mlir::vhlo

namespace hlokit {
using mlir::vhlo::Version;
} // namespace hlokit
