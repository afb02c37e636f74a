#pragma once

#include "hlokit/interpreter/Tensor.h"

namespace hlokit {

/// How one result compares with what was expected of it.
struct ResultVerdict {
  /// Its type, its largest error and so on, on one line.
  std::string text;
  bool agrees = true;
  double largestError = 0;
  /// The number of elements that are out of tolerance.
  int64_t outside = 0;
  /// Whether it has elements, and all are NaN on both sides.
  bool isAllNan = false;
  /// Whether rounding alone changes it beyond recognition.
  bool isAllNoise = false;
};

struct Judgement {
  bool agrees() const;
  /// A line for each result, or for the first few that differ if the results are many.
  std::string describe() const;

  std::vector<ResultVerdict> results;
  /// Empty unless the numbers of results differ.
  std::string mismatch;
};

/// What several trials that agree have shown.
class Evidence {
public:
  void add(const Judgement &judgement);
  /// Why they prove nothing; empty if they do.
  std::string doubt() const;

private:
  std::vector<bool> hadNumbers;
  bool hadSignal = false;
};

} // namespace hlokit
