#pragma once

#include "hlokit/kernels/View.h"
#include "llvm/ADT/STLFunctionalExtras.h"

// These work in place on dense batches of matrices of F32, F64 or C128.

namespace hlokit {

/// Swaps the last two dimensions of any view, and moves nothing.
void transposeMatrices(View &matrices);

/// How `a` stands in the equation `a x = b`, or `x a = b` from the right.
struct TriangularForm {
  /// Every form is a lower solve from the left on transposed or reversed views. This makes those.
  void orient(View &a, View &b) const;
  /// Undoes what `orient` did to `b`.
  void restore(View &x) const;

  bool isLeft, isLower, isTransposed, isConjugated, hasUnitDiagonal;
};

/// Replaces `b` by the x of `a x = b`, reading only the lower triangle of `a`. Both are oriented.
void solveLower(const View &a, TriangularForm form, const View &b,
                llvm::function_ref<void()> checkCancelled);

/// Replaces `a` by the upper triangular u of `adjoint(u) u = a`, reading only its upper triangle.
/// A matrix that is not positive definite becomes NaN, and its entry of `failures` is the size of
/// its first leading minor that is not; other entries are zero.
void factorCholesky(const View &a, int32_t *failures, llvm::function_ref<void()> checkCancelled);

} // namespace hlokit
