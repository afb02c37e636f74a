#include "hlokit/interpreter/ops/StartIndices.h"

#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/Offsets.h"

using llvm::ArrayRef;
using llvm::MutableArrayRef;

namespace hlokit {
namespace {

template <typename T>
void addStarts(int64_t *__restrict offsets, int64_t count, const T *__restrict starts, int64_t step,
               int64_t last, int64_t stride, bool drops) {
  T most = std::min<int64_t>(last, std::numeric_limits<T>::max());
  auto addEvery = [&](int64_t nth) __attribute__((always_inline)) {
    for (int64_t i = 0; i < count; ++i) {
      T start = starts[i * nth], inside = start < 0 ? 0 : start > most ? most : start;
      int64_t offset = offsets[i];
      offsets[i] = drops & ((start != inside) | (offset < 0)) ? -1 : offset + inside * stride;
    }
  };
  // Only a step that the compiler knows gives vectors.
  step == 1 ? addEvery(1) : addEvery(step);
}

} // namespace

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

void StartIndices::addComponent(int64_t first, MutableArrayRef<int64_t> offsets, int64_t component,
                                int64_t last, int64_t stride, Outside outside) const {
  auto addAs = [&]<typename T>(T) {
    vectorized<addStarts<T>>()(offsets.data(), offsets.size(),
                               values.data<T>() + first * length + component, length, last, stride,
                               outside == Outside::Drops);
  };
  values.type == ElementType::I32 ? addAs(int32_t()) : addAs(int64_t());
}

} // namespace hlokit
