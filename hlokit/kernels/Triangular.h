#pragma once

#include "hlokit/kernels/View.h"
#include "llvm/ADT/STLFunctionalExtras.h"

// These work in place on dense batches of matrices of F64 or C128.

namespace hlokit {

struct TriangularForm {
  bool hasUnitDiagonal = false;
  bool isConjugated = false;
};

/// Replaces `b` by the x of `a x = b`, reading only the lower triangle of `a`.
void solveLower(const View &a, TriangularForm form, const View &b,
                llvm::function_ref<void()> checkCancelled);

/// Replaces `a` by the upper triangular u of `adjoint(u) u = a`, reading only its upper triangle.
/// A matrix that is not positive definite becomes NaN, and its entry of `failures` is the size of
/// its first leading minor that is not; other entries are zero.
void factorCholesky(const View &a, int32_t *failures, llvm::function_ref<void()> checkCancelled);

} // namespace hlokit
