#include "hlokit/interpreter/ops/DotOperands.h"

#include "hlokit/kernels/Elementwise.h"

#include <cstring>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Repeats each value of `perBlock` over the elements of its block, to fill `shape`.
Tensor repeatOverBlocks(Tensor perBlock, const DotSide &side, ArrayRef<int64_t> shape) {
  for (auto [dim, size] : llvm::enumerate(shape)) {
    ScaleBlocks blocks = side.blocksAlong(dim, size, perBlock.shape[dim]);
    Dims sizes = perBlock.shape, strides = perBlock.strides, merged = perBlock.shape;
    int64_t stride = strides[dim];
    sizes[dim] = blocks.runs;
    strides[dim] = stride * blocks.interleaved;
    sizes.insert(sizes.begin() + dim + 1, {blocks.chunks, blocks.interleaved, blocks.step});
    strides.insert(strides.begin() + dim + 1, {0, stride, 0});
    merged[dim] = blocks.covered();
    perBlock = perBlock.strided(sizes, strides).reshaped(merged);
    merged[dim] = size;
    perBlock = perBlock.strided(merged, perBlock.strides);
  }
  return perBlock.dense();
}

Tensor combinedWithBlocks(Loop loop, const Tensor &values, const Tensor &perBlock,
                          const DotSide &side) {
  Tensor repeated = repeatOverBlocks(perBlock.as(values.type), side, values.shape);
  Tensor result = Tensor::allocate(values.type, values.shape);
  loop(result.bytes, values.bytes, repeated.bytes, nullptr, result.size(), bitWidth(result.type));
  return result;
}

/// Puts each of the dense `values` in the slot of its group that `indices` names.
Tensor withZerosFilledIn(const Tensor &values, const Tensor &indices, const DotSide &side) {
  if (indices.shape != values.shape ||
      !(isInteger(indices.type) || indices.type == ElementType::Bool))
    fail("needs an integer index for each element of the sparse " + side.name + ", but has " +
         numpyName(indices.type) + formatShape(indices.shape));
  int64_t dim = side.sparsity.getDimension(), slots = side.sparsity.getBlockSize();
  Dims shape = values.shape;
  shape[dim] *= slots;
  Tensor result = Tensor::scalar(values.type, 0).broadcast(shape).writable();
  if (values.size() == 0)
    return result;
  // Seen as [outer, run], the values become [outer, slots, run].
  int64_t run = side.sparsity.getStride() * product(ArrayRef(shape).drop_front(dim + 1));
  int64_t width = byteWidth(values.type);
  Tensor wide = indices.as(ElementType::I64);
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t slot = wide.data<int64_t>()[i];
    if (slot < 0 || slot >= slots)
      fail("has the index " + Twine(slot) + " for a group of " + Twine(slots) + " in the sparse " +
           side.name);
    std::memcpy(result.bytes + ((i / run * slots + slot) * run + i % run) * width,
                values.bytes + i * width, width);
  }
  return result;
}

} // namespace

Tensor expandDotSide(const DotSide &side, const Tensor &stored, ArrayRef<Tensor> operands,
                     ElementType type) {
  Tensor values = stored.as(type);
  if (side.scaling && values.size() > 0) {
    if (std::optional<int64_t> zero = side.scaling.getZeroIdx())
      values =
          combinedWithBlocks(loopOf(Arithmetic::Subtract, type), values, operands[*zero], side);
    values = combinedWithBlocks(reducerLoop(Reducer::Multiply, type), values,
                                operands[side.scaling.getScaleIdx()], side);
  }
  return side.sparsity ? withZerosFilledIn(values, operands[side.sparsity.getIdx()], side) : values;
}

} // namespace hlokit
