#pragma once

#include "hlokit/compare/Case.h"

namespace hlokit {

/// The ways in which a back end goes wrong.
enum class Fault { None, WrongValues, WrongOutputs, Refusal, Crash, Timeout };

/// Such as "wrong values".
llvm::StringRef faultName(Fault fault);

/// What a back end made of a case.
struct Answer {
  /// Never WrongValues, which is not for the back end to say.
  Fault fault = Fault::None;
  std::string message;
  std::vector<Array> outputs;
};

/// Runs a case within so many seconds. It fails, with a diagnostic, only if it could not ask at all
/// or was cancelled.
using Backend = std::function<mlir::FailureOr<Answer>(const Case &, double seconds)>;

/// From the name of a shipped engine, or from a shell command with {program}, {inputs} and
/// {outputs}. The built-in ones run in `python`, or if that is empty in one that is searched for. A
/// failure has been reported as a diagnostic.
mlir::FailureOr<Backend> makeBackend(llvm::StringRef nameOrCommand, llvm::StringRef python,
                                     std::function<bool()> isCancelled, mlir::MLIRContext *context);

/// Has a built-in back end compile the artifact that `write` writes, and passes on its file.
mlir::LogicalResult compileWith(llvm::StringRef engine,
                                llvm::function_ref<mlir::LogicalResult(llvm::raw_ostream &)> write,
                                llvm::raw_ostream &os, mlir::MLIRContext *context);

} // namespace hlokit
