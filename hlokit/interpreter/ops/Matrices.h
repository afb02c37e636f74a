#pragma once

#include "hlokit/interpreter/plan/Step.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Triangular.h"

// What the ops on batches of matrices share with the LAPACK calls that stand for them.

namespace hlokit {

Tensor swapLastTwo(Tensor matrices);

/// In F64 or C128.
Tensor widened(const Tensor &x);

/// Returns the factor, and LAPACK's `info` for each matrix.
Tensors cholesky(const Call &call, const Tensor &a, bool isLower);

struct TriangularSolve {
  TriangularSolve(bool isLeft, bool isLower, bool hasUnitDiagonal,
                  mlir::stablehlo::Transpose transpose);
  void operator()(Call &call) const;

  TriangularForm form;
};

} // namespace hlokit
