#pragma once

#include "hlokit/interpreter/plan/Step.h"

namespace hlokit {

struct ArgExtreme {
  /// `Maximum` or `Minimum`.
  Reducer reducer;
  /// What it does on a tie, also one of NaNs for the index.
  bool keepsFirstIndex, keepsFirstValue;
};

/// Something if a reducer of values and indices keeps the pair with the extreme value, or
/// with NaN, however it is spelt and whatever it does on a tie.
std::optional<ArgExtreme> recognizeArgExtreme(mlir::Block &reducer);

/// Cuts `dimension` down to the extremes that could win, where that is quick and the indices
/// ascend. Such a reducer makes the same of those as of all.
void keepCandidates(Tensor &values, Tensor &indices, int64_t dimension, ArgExtreme extreme);

} // namespace hlokit
