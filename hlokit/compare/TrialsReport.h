#pragma once

#include "hlokit/compare/Judgement.h"
#include "hlokit/compare/Options.h"

namespace hlokit {

/// What `diff` and `check` both report.
struct TrialsReport {
  struct Entry {
    unsigned number;
    std::string description;
    Judgement judgement;
  };

  /// Takes the last trial for one that failed.
  void noteFailure(const CompareOptions &options, Tensors inputs);

  /// A line for each trial, and the results of the last.
  std::string describeTrials() const;

  std::vector<Entry> trials;
  /// Whether the last trial failed. The trials end with the first that does.
  bool differs = false;
  /// Why trials that all agree prove nothing; empty if they do.
  std::string doubt;
  /// Those of the trial that failed.
  Tensors inputs;
  /// The options that repeat that trial, if its inputs were made up.
  std::string repetition;
};

} // namespace hlokit
