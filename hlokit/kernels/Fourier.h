#pragma once

#include "hlokit/kernels/View.h"
#include "llvm/ADT/STLFunctionalExtras.h"

// The steps of Fourier transforms, on F32 and C64 or on F64 and C128. A line is what lies along the
// last dimension of a view.

namespace hlokit {

/// `exp(-2 pi i k / n)`, which is exact at quarter turns.
std::complex<double> unitRoot(int64_t k, int64_t n);

/// Whether `transformLines` takes lines of this many complex numbers, or of twice as many real
/// ones.
bool hasOnlySmallFactors(int64_t length);

/// Transforms each line of `from` into that of `to`, which may be the same. The inverse is scaled
/// by 1 / length. One of the views may be real, and the other then holds half of the spectrum.
/// Each lane of a vector takes a line, so this suits many lines that are short enough for the
/// cache.
void transformLines(const View &from, const View &to, bool isInverse,
                    llvm::function_ref<void()> checkCancelled);

/// Multiplies each line of a dense complex array by the start of the dense `factors`, of its type.
void multiplyLines(const View &lines, const View &factors);

/// Multiplies element (i, j) of each dense complex matrix by `unitRoot(i * j, rows * columns)`, or
/// by its conjugate.
void applyTwiddles(const View &matrices, bool isInverse);

} // namespace hlokit
