#pragma once

#include "hlokit/interpreter/plan/Step.h"

namespace hlokit {

/// `Maximum` or `Minimum` if a reducer of values and indices keeps the pair with that value, or
/// with NaN, however it is spelt and whatever it does on a tie.
std::optional<Reducer> recognizeArgExtreme(mlir::Block &reducer);

/// Cuts `dimension` down to its first and its last extreme, where that is quick and the indices
/// ascend. Such a reducer makes the same of those two as of all.
void keepCandidates(Tensor &values, Tensor &indices, int64_t dimension, Reducer extreme);

} // namespace hlokit
