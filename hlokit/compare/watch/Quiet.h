#pragma once

#include "hlokit/interpreter/Interpreter.h"

// For attempts that may fail without the user having done anything wrong.

namespace hlokit {

/// While it lives, the diagnostics of this thread reach nobody.
class QuietScope {
public:
  explicit QuietScope(mlir::MLIRContext *context);

  /// The first error, with its place.
  std::string error;

private:
  mlir::ScopedDiagnosticHandler handler;
};

class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

/// The same options, for a run that is also cancelled `seconds` from now.
RunOptions withDeadline(RunOptions options, double seconds);

/// Whether the module has a loop that does not simply count up to a constant.
bool mayNeverEnd(mlir::func::FuncOp function);

} // namespace hlokit
