#pragma once

#include "hlokit/interpreter/Interpreter.h"

namespace hlokit {

/// Floats a and b agree if |a - b| <= absolute + relative * |a|, or if both are NaN. Integers and
/// booleans must be equal.
struct Tolerance {
  double absolute, relative;
};

/// Runs both functions and reports the largest error of each result. If any disagree, it names the
/// first composite that does, among those that both programs apply equally often. Returns whether
/// all agree; a failure has been reported as a diagnostic.
mlir::FailureOr<bool> compareRuns(mlir::func::FuncOp first, mlir::func::FuncOp second,
                                  llvm::ArrayRef<Tensor> arguments, Tolerance tolerance,
                                  const RunOptions &options, llvm::raw_ostream &os);

} // namespace hlokit
