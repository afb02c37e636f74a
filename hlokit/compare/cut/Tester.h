#pragma once

#include "hlokit/compare/Finding.h"

namespace hlokit {

/// Asks a back end about case after case, and counts and shows its runs.
class Tester {
public:
  Tester(const Backend &backend, const CheckOptions &options)
      : options(options), backend(backend) {}

  /// `what` names the case in the line of progress. A hasty run gives up after ten times as long as
  /// the slowest that passed, so that a back end that hangs does not cost the time limit each time.
  mlir::FailureOr<Finding> test(const Case &question, const llvm::Twine &what,
                                bool isHasty = false);

  const CheckOptions &options;
  int runs = 0;

private:
  const Backend &backend;
  double slowestPass = 0;
};

/// Such as "12 ops", for those of its entry.
std::string countOps(const Case &question);

} // namespace hlokit
