#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <complex>

namespace hlokit {

/// Transforms the middle dimension of dense [outer, length, inner] numbers in place, in O(n log n)
/// for every length. The inverse is scaled by 1 / length.
void fourierTransform(std::complex<double> *data, int64_t outer, int64_t length, int64_t inner,
                      bool isInverse, llvm::function_ref<void()> checkCancelled);

} // namespace hlokit
