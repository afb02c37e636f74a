#pragma once

#include "hlokit/kernels/View.h"

#include <vector>

// Roots of unity, and the multiplications by them that come between Fourier transforms.

namespace hlokit {

/// `exp(-2 pi i k / n)`, which is exact at quarter turns.
std::complex<double> unitRoot(int64_t k, int64_t n);

/// `unitRoot(k, n)` for each k below `count`.
std::vector<std::complex<double>> listRoots(int64_t count, int64_t n);

/// Multiplies each line of a dense complex array by the start of the dense `factors`, of its type.
void multiplyLines(const View &lines, const View &factors);

/// Multiplies element (i, j) of each dense complex matrix by `unitRoot(i * j, rows * columns)`, or
/// by its conjugate.
void applyTwiddles(const View &matrices, bool isInverse);

} // namespace hlokit
