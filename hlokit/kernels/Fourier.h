#pragma once

#include "hlokit/kernels/View.h"
#include "llvm/ADT/STLFunctionalExtras.h"

// Fourier transforms, on F32 and C64 or on F64 and C128. A line is what lies along the
// last dimension of a view.

namespace hlokit {

/// Whether `transformLines` takes lines of this many complex numbers, or of twice as many real
/// ones.
bool hasOnlySmallFactors(int64_t length);

/// Transforms each line of `from` into that of `to`, which may be the same. The inverse is scaled
/// by 1 / length. One of the views may be real, and the other then holds half of the spectrum.
/// Each lane of a vector takes a line, so this suits many lines that are short enough for the
/// cache.
void transformLines(const View &from, const View &to, bool isInverse,
                    llvm::function_ref<void()> checkCancelled);

/// The same for complex lines of any length, by Bluestein's algorithm: each is multiplied by
/// `chirp`, convolved with the longer line whose spectrum is `filter`, and multiplied by `chirp`
/// again.
void transformLinesByChirp(const View &from, const View &to, const View &chirp, const View &filter,
                           llvm::function_ref<void()> checkCancelled);

} // namespace hlokit
