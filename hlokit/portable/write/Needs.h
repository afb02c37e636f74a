#pragma once

#include "hlokit/portable/Schema.h"
#include "llvm/Support/FormatVariadic.h"

namespace hlokit::portable {

/// The newest release that a module needs, and the first thing in it that needs as much.
struct Needs {
  /// Records that the op being `visited` needs `since`, which may be kNever. `format` and `values`
  /// say what about the op does, in words that follow its name.
  template <typename... Values>
  void add(Version since, const char *format, const Values &...values) {
    if (since <= version)
      return;
    version = since;
    culprit = visited;
    reason = llvm::formatv(format, values...);
  }

  Operation *visited = nullptr;
  Version version = kFirstVersion;
  /// The oldest release in which nothing has to be stored as a stand-in.
  Version unchangedSince = kFirstVersion;
  Operation *culprit = nullptr;
  std::string reason;
};

} // namespace hlokit::portable
