#pragma once

#include "hlokit/kernels/ElementType.h"

// Factorizations of one matrix by LAPACK, in its own precision, so that pivots and the signs of
// vectors come out as in XLA. Each works in place and returns LAPACK's `info`.

namespace hlokit {

/// Dense and column by column, of F32, F64, C64 or C128.
struct ColumnMajor {
  ElementType type;
  void *elements;
  int rows, columns;
};

/// `getrf`. Pivots count from 1.
int factorLu(ColumnMajor a, int32_t *pivots);

/// `geqrf`, or `geqp3` if there are `pivots`.
int factorQr(ColumnMajor a, void *scales, int32_t *pivots = nullptr);

/// `orgqr` or `ungqr`: the product of the first `count` reflections that `factorQr` left in `a`.
int multiplyReflections(ColumnMajor a, const void *scales, int count);

/// `syevd` or `heevd`. The eigenvalues are real.
int decomposeHermitian(ColumnMajor a, char mode, char triangle, void *values);

/// `gesdd`, or `gesvd` under `usesQr`. The singular values are real.
int decomposeSingular(ColumnMajor a, char mode, bool usesQr, void *values, ColumnMajor u,
                      ColumnMajor vt);

} // namespace hlokit
