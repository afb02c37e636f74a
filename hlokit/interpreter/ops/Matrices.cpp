#include "hlokit/interpreter/ops/Matrices.h"

using namespace mlir;
using stablehlo::Transpose;

namespace hlokit {

Tensor swapLastTwo(Tensor matrices) {
  transposeMatrices(matrices);
  return matrices;
}

Tensor widened(const Tensor &x) {
  // A transposed matrix is far quicker to copy whole than to convert row by row.
  return x.dense().as(isComplex(x.type) ? ElementType::C128 : ElementType::F64);
}

Tensors cholesky(const Call &call, const Tensor &a, bool isLower) {
  Tensor upper = widened(isLower ? swapLastTwo(a) : a).writable();
  Tensor failures = Tensor::allocate(ElementType::I32, ArrayRef(a.shape).drop_back(2));
  factorCholesky(upper, failures.data<int32_t>(), [&] { call.checkCancelled(); });
  upper = upper.as(a.type);
  return {isLower ? swapLastTwo(upper) : upper, failures};
}

TriangularSolve::TriangularSolve(bool isLeft, bool isLower, bool hasUnitDiagonal,
                                 Transpose transpose)
    : form{isLeft, isLower, transpose != Transpose::NO_TRANSPOSE, transpose == Transpose::ADJOINT,
           hasUnitDiagonal} {}

void TriangularSolve::operator()(Call &call) const {
  Tensor a = call.operands[0], b = call.operands[1];
  form.orient(a, b);
  Tensor x = widened(b).writable();
  solveLower(widened(a), form, x, [&] { call.checkCancelled(); });
  call.results[0] = x.as(b.type);
  form.restore(call.results[0]);
}

} // namespace hlokit
