#include "hlokit/interpreter/ops/StartIndices.h"

using llvm::ArrayRef;
using llvm::MutableArrayRef;

namespace hlokit {

Dims otherDimensions(int64_t rank, ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
  Dims others;
  for (int64_t d = 0; d < rank; ++d)
    if (!llvm::is_contained(first, d) && !llvm::is_contained(second, d))
      others.push_back(d);
  return others;
}

Dims sliceLast(int64_t rank, ArrayRef<int64_t> sliceDimensions) {
  Dims order = otherDimensions(rank, sliceDimensions);
  llvm::append_range(order, sliceDimensions);
  return order;
}

StartIndices::StartIndices(const Tensor &indices, int64_t vectorDimension, const Tensor &operand,
                           ArrayRef<int64_t> inOperand, ArrayRef<int64_t> inIndices) {
  using enum ElementType;
  bool isExplicit = vectorDimension < indices.rank();
  values = isExplicit ? indices.transposed(sliceLast(indices.rank(), vectorDimension)) : indices;
  values = values.as(computeType(indices.type) == I32 ? I32 : I64);
  if (indices.type == U64)
    for (int64_t &value : MutableArrayRef(values.data<int64_t>(), values.size()))
      value = value < 0 ? INT64_MAX : value;
  shape = values.shape;
  length = isExplicit ? shape.pop_back_val() : 1;

  Dims strides(shape.size());
  for (auto [d, i] : llvm::zip_equal(inOperand, inIndices))
    strides[i - (i > vectorDimension)] = operand.strides[d];
  batches = collapse({operand.type, nullptr, shape, strides});
}

void StartIndices::listBatches(int64_t first, MutableArrayRef<int64_t> offsets) const {
  if (batches.isSplat())
    llvm::fill(offsets, 0);
  else
    listOffsets(batches.shape, batches.strides, first, offsets.size(), offsets.data());
}

int64_t StartIndices::plainRun() const {
  if (length != 1 || values.type != ElementType::I32)
    return 0;
  return batches.strides.back() == 0 ? batches.shape.back() : 1;
}

ArrayRef<int32_t> StartIndices::runFrom(int64_t first, int64_t count) const {
  return ArrayRef(values.data<int32_t>() + first, std::min(count, plainRun() - first % plainRun()));
}

void StartIndices::addComponent(int64_t first, MutableArrayRef<int64_t> offsets, int64_t component,
                                int64_t last, int64_t stride, Outside outside) const {
  View starts = values.strided(std::ssize(offsets), length, first * length + component);
  addStarts(starts, last, stride, outside, offsets.data());
}

} // namespace hlokit
