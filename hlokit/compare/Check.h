#pragma once

#include "hlokit/compare/Finding.h"
#include "hlokit/compare/Place.h"
#include "hlokit/compare/TrialsReport.h"

// A failure has been reported as a diagnostic.

namespace hlokit {

struct CheckReport : TrialsReport {
  bool agrees() const { return !differs && doubt.empty(); }
  std::string describe() const;

  /// On the whole program, and on the smallest piece of it that goes wrong in the same way.
  Finding whole, ofPiece;
  /// Null unless a trial failed.
  std::shared_ptr<const Case> piece;
  /// The piece's ops.
  std::vector<Place> places;
  /// Why there may be a smaller piece; empty if the search came to its end.
  std::string cutShort;
  /// Of the back end.
  int runs = 0;
};

/// Holds a back end to the interpreter, and cuts out what it gets wrong. Once a trial has failed,
/// cancelling only ends the search.
mlir::FailureOr<CheckReport> checkBackend(const Subject &subject, const Backend &backend,
                                          const CheckOptions &options);

/// Holds a back end to what the cases in these folders expect, and prints a row for each as it
/// goes. Gives whether all pass.
mlir::FailureOr<bool> checkCases(llvm::StringRef root, llvm::ArrayRef<std::string> folders,
                                 const Backend &backend, const CheckOptions &options,
                                 mlir::MLIRContext *context, llvm::raw_ostream &os);

/// The same for one case, which is not cut down.
mlir::FailureOr<CheckReport> checkCase(const Case &question, const Backend &backend,
                                       const CheckOptions &options);

} // namespace hlokit
