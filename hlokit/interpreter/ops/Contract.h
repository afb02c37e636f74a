#pragma once

#include "hlokit/interpreter/plan/Step.h"

namespace hlokit {

/// The type that sums of products are kept in. Booleans are counted.
ElementType accumulatorType(ElementType lhs, ElementType rhs, ElementType result);

/// Converts the operands that are real to a complex result's type, and the other way round.
void matchComplexity(llvm::MutableArrayRef<Tensor> operands, ElementType result);

/// Sums the products of two views of one shape over their dimensions after the first `keptRank`.
/// See `Contraction` for the strides that make this a matrix product or a convolution.
Tensor sumProducts(const Call &call, const Tensor &lhs, const Tensor &rhs, int64_t keptRank,
                   ElementType resultType);

} // namespace hlokit
