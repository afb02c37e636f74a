#pragma once

#include "hlokit/interpreter/plan/Step.h"

namespace hlokit {

/// Sums the products of two views of one shape over their dimensions after the first `keptRank`.
/// See `Contraction` for the strides that make this a matrix product or a convolution.
Tensor sumProducts(const Call &call, const Tensor &lhs, const Tensor &rhs, int64_t keptRank,
                   ElementType resultType);

} // namespace hlokit
