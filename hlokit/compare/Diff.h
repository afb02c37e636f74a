#pragma once

#include "hlokit/compare/Place.h"
#include "hlokit/compare/Subject.h"
#include "hlokit/compare/TrialsReport.h"

namespace hlokit {

struct DiffReport : TrialsReport {
  bool agrees() const { return !differs && doubt.empty(); }
  std::string describe() const;

  /// The first ops whose inputs agree and whose results do not.
  std::optional<Place> inFirst, inSecond;
  std::optional<Tolerance> tolerance;
};

/// Holds the second function to the first, until a trial differs. A failure has been reported as a
/// diagnostic.
mlir::FailureOr<DiffReport> diffPrograms(const Subject &first, const Subject &second,
                                         const CompareOptions &options);

} // namespace hlokit
