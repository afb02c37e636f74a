#pragma once

#include "hlokit/compare/Backend.h"
#include "hlokit/compare/Judgement.h"
#include "hlokit/compare/Options.h"

namespace hlokit {

struct CheckOptions : CompareOptions {
  /// The most seconds for a run of the back end. By default it follows the size of the program.
  std::optional<double> timeout;
  /// Gets a line after each run of the back end.
  std::function<void(llvm::StringRef)> showProgress;
};

/// How a back end did on one case.
struct Finding {
  /// One line.
  std::string summary() const;

  Fault fault = Fault::None;
  /// What happened, unless it gave results.
  std::string message;
  Judgement judgement;
  /// How long the back end took.
  double seconds = 0;
};

double timeLimit(const Case &question, const CheckOptions &options);

/// Runs the case in the back end once. It fails if that does, or if the options cancel it.
mlir::FailureOr<Finding> examine(const Case &question, const Backend &backend,
                                 const CheckOptions &options, double seconds);

} // namespace hlokit
