#include "hlokit/interpreter/ops/Matrices.h"

#include "hlokit/kernels/Triangular.h"

using namespace mlir;
using stablehlo::Transpose;

namespace hlokit {

Tensor swapLastTwo(const Tensor &matrices) {
  auto order = llvm::to_vector(llvm::seq(matrices.rank()));
  std::swap(order.back(), order[order.size() - 2]);
  return matrices.transposed(order);
}

Tensor widened(const Tensor &x) {
  return x.as(isComplex(x.type) ? ElementType::C128 : ElementType::F64);
}

Tensors cholesky(const Call &call, const Tensor &a, bool isLower) {
  Tensor upper = widened(isLower ? swapLastTwo(a) : a).writable();
  Tensor failures = Tensor::allocate(ElementType::I32, ArrayRef(a.shape).drop_back(2));
  factorCholesky(upper, failures.data<int32_t>(), [&] { call.checkCancelled(); });
  upper = upper.as(a.type);
  return {isLower ? swapLastTwo(upper) : upper, failures};
}

/// Every form is a lower solve from the left on transposed or reversed views.
void TriangularSolve::operator()(Call &call) const {
  Tensor a = call.operands[0], b = call.operands[1];
  bool transposesA = (transpose != Transpose::NO_TRANSPOSE) == isLeft;
  if (transposesA)
    a = swapLastTwo(a);
  if (!isLeft)
    b = swapLastTwo(b);
  Dims rows, rowsAndColumns;
  if (isLower == transposesA) {
    rows = {a.rank() - 2};
    rowsAndColumns = {a.rank() - 2, a.rank() - 1};
  }
  Tensor x = widened(b.reversed(rows)).writable();
  solveLower(widened(a.reversed(rowsAndColumns)),
             {hasUnitDiagonal, transpose == Transpose::ADJOINT}, x, [&] { call.checkCancelled(); });
  x = x.as(b.type).reversed(rows);
  call.results[0] = isLeft ? x : swapLastTwo(x);
}

} // namespace hlokit
