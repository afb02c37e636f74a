#include "hlokit/kernels/products/Problem.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace hlokit::products {

void Axes::append(Axis axis) {
  if (axis.size == 1)
    return;
  if (!shape.empty() && lhs.back() == axis.lhs * axis.size && rhs.back() == axis.rhs * axis.size &&
      out.back() == axis.out * axis.size)
    axis.size *= takeInnermost().size;
  shape.push_back(axis.size);
  lhs.push_back(axis.lhs);
  rhs.push_back(axis.rhs);
  out.push_back(axis.out);
}

Axis Axes::takeInnermost() {
  if (shape.empty())
    return {};
  return {shape.pop_back_val(), lhs.pop_back_val(), rhs.pop_back_val(), out.pop_back_val()};
}

Problem::Problem(const Contraction &contraction, llvm::function_ref<void()> checkCancelled)
    : lhs{contraction.lhs.type, contraction.lhs.bytes},
      rhs{contraction.rhs.type, contraction.rhs.bytes},
      out{contraction.out.type, contraction.out.bytes}, accumulate(contraction.accumulate),
      checkCancelled(checkCancelled) {
  int64_t keptRank = contraction.out.rank();
  auto axisAt = [&](int64_t d) -> Axis {
    if (contraction.lhs.shape[d] == 1)
      return {};
    return {contraction.lhs.shape[d], contraction.lhs.strides[d] * lhs.width,
            contraction.rhs.strides[d] * rhs.width,
            d < keptRank ? contraction.out.strides[d] * out.width : 0};
  };
  for (int64_t d = 0; d < keptRank; ++d) {
    Axis axis = axisAt(d);
    kept.append(axis);
    bool isRow = axis.rhs == 0 && (axis.lhs != 0 || rows.shape.empty());
    (isRow ? rows : axis.lhs == 0 ? columns : batch).append(axis);
  }
  auto order = llvm::to_vector(llvm::seq(keptRank, contraction.lhs.rank()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(-std::abs(axisAt(a).lhs), a) < std::pair(-std::abs(axisAt(b).lhs), b);
  });
  for (int64_t d : order)
    summed.append(axisAt(d));
}

void Problem::transpose() {
  std::swap(lhs, rhs);
  std::swap(rows, columns);
  for (Axes *axes : {&kept, &batch, &rows, &columns, &summed})
    std::swap(axes->lhs, axes->rhs);
}

Problem::Starts Problem::startsOf(int64_t batchIndex) const {
  return {lhs.bytes + offsetAt(batch.shape, batch.lhs, batchIndex),
          rhs.bytes + offsetAt(batch.shape, batch.rhs, batchIndex),
          out.bytes + offsetAt(batch.shape, batch.out, batchIndex)};
}

} // namespace hlokit::products
