#pragma once

#include "hlokit/kernels/Reducer.h"

// Reductions of rows of floats, which the compiler may not reorder into vectors by itself.

namespace hlokit {

/// For `float` and `double`.
template <typename T>
RowLoop floatRowLoop(Reducer reducer);

/// A sum of F32 that squares the elements as it reads them. It gives the bits of the two steps.
RowLoop sumOfSquaresLoop();

/// `sums[i] += x[i] * x[i]`, rounded twice.
void addSquares(float *sums, const float *x, int64_t count);

} // namespace hlokit
