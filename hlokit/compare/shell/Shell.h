#pragma once

#include "hlokit/compare/Backend.h"

namespace hlokit {

/// One word for the shell, whatever it holds.
std::string shellQuoted(llvm::StringRef text);

/// A new folder among the temporary files, which goes with this object.
class ScratchFolder {
public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder();

  std::string operator/(llvm::StringRef name) const { return (path + "/" + name).str(); }

  llvm::SmallString<128> path;
  std::error_code error;
};

/// How a command ended. The message has the last lines that it printed, if it failed.
struct Ending {
  Fault fault = Fault::None;
  std::string message;
};

/// Runs a command in /bin/sh, with its output in the file `log`. Nothing that it starts outlives
/// it. A command that is cancelled ends as if it had run out of time.
Ending runShell(llvm::StringRef command, const std::string &log, double seconds,
                const std::function<bool()> &isCancelled);

/// The end of a log, as indented lines that each follow a line break.
std::string lastLinesOf(const std::string &log);

} // namespace hlokit
