#include "hlokit/transforms/expand/ScaledDots.h"

#include "hlokit/ir/DotSides.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::expanding {
namespace {

bool canExpandSide(const DotSide &side) {
  RankedTensorType stored = tensorType(side.stored);
  if (side.sparsity && (stored.isDynamicDim(side.sparsity.getDimension()) ||
                        !isTensorOf(side.indices.getType(), Elements::Integer | Elements::Bool) ||
                        tensorType(side.indices).getShape() != stored.getShape()))
    return false;
  if (!side.scaling)
    return true;
  for (Value perBlock : {side.scale, side.zeroPoint})
    for (int64_t dim = 0; perBlock && dim < stored.getRank(); ++dim)
      if ((stored.isDynamicDim(dim) || tensorType(perBlock).isDynamicDim(dim)) &&
          (!side.scaling.getBlockSizes().empty() || side.isInterleaved(dim)))
        return false;
  return true;
}

/// `sizes`, with several in the place of one.
Sizes withParts(Sizes sizes, int64_t dim, ArrayRef<Size> parts) {
  sizes.insert(sizes.erase(sizes.begin() + dim), parts.begin(), parts.end());
  return sizes;
}

/// Sees dimension `dim` as `[outer, inner]`, and puts `between` and `after` copies around `inner`.
Value repeated(TensorBuilder &builder, Value value, int64_t dim, const Size &outer,
               const Size &between, const Size &inner, const Size &after) {
  Sizes sizes = builder.sizesOf(value);
  SmallVector<int64_t> places = joined(dimensionRange(0, dim + 1), dim + 2);
  llvm::append_range(places, dimensionRange(dim + 4, sizes.size() + 3));
  return builder.broadcast(builder.reshape(value, withParts(sizes, dim, {outer, inner})),
                           withParts(sizes, dim, {outer, between, inner, after}), places);
}

/// Gives each of the `size` elements along `dim` the value of its block.
Value spreadAlong(TensorBuilder &builder, const DotSide &side, Value perBlock, int64_t dim,
                  const Size &size) {
  Sizes sizes = builder.sizesOf(perBlock);
  Size count = sizes[dim];
  if (count.value || size.value) {
    Value some = builder.emit<MaxOp>(builder.scalar(count), builder.scalar(1));
    Size block(Extent(), builder.emit<DivOp>(builder.scalar(size), some));
    return builder.reshape(repeated(builder, perBlock, dim, count, 1, 1, block),
                           withParts(sizes, dim, size));
  }
  ScaleBlocks blocks = side.blocksAlong(dim, size.extent.size, count.extent.size);
  int64_t used = blocks.runs * blocks.interleaved;
  if (used != count.extent.size)
    perBlock = builder.slice(perBlock, dim, 0, used);
  if (used != blocks.covered())
    perBlock = builder.reshape(repeated(builder, perBlock, dim, blocks.runs, blocks.chunks,
                                        blocks.interleaved, blocks.step),
                               withParts(sizes, dim, Size(blocks.covered())));
  return blocks.covered() == size.extent.size ? perBlock
                                              : builder.slice(perBlock, dim, 0, size.extent.size);
}

Value emitScaled(TensorBuilder &builder, const DotSide &side, Value values) {
  RankedTensorType type = tensorType(values);
  if (llvm::is_contained(type.getShape(), 0))
    return values;
  Sizes sizes = builder.sizesOf(values);
  auto spread = [&](Value perBlock) {
    perBlock = builder.convert(dequantized(builder, perBlock), type.getElementType());
    for (auto [dim, size] : llvm::enumerate(sizes))
      perBlock = spreadAlong(builder, side, perBlock, dim, size);
    return perBlock;
  };
  if (side.zeroPoint)
    values = builder.emit<SubtractOp>(values, spread(side.zeroPoint));
  return builder.emit<MulOp>(values, spread(side.scale));
}

Value emitDense(TensorBuilder &builder, const DotSide &side, Value values) {
  int64_t dim = side.sparsity.getDimension(), slots = side.sparsity.getBlockSize();
  int64_t stride = side.sparsity.getStride(), stored = tensorType(values).getDimSize(dim);
  auto inEachSlot = [&](Value value) {
    return repeated(builder, value, dim, stored / stride, slots, stride, 1);
  };
  Type index = builder.getIntegerType(llvm::isInt<32>(slots) ? 32 : 64);
  Value candidates = inEachSlot(values), chosen = inEachSlot(builder.convert(side.indices, index));
  Sizes sizes = builder.sizesOf(candidates);
  Value isChosen =
      builder.emit<CompareOp>(builder.iota(index, sizes, dim + 1), chosen, ComparisonDirection::EQ);
  Value zeros = builder.zeros(tensorType(values).getElementType(), sizes);
  Value dense = builder.emit<SelectOp>(isChosen, candidates, zeros);
  return builder.reshape(dense, withParts(builder.sizesOf(values), dim, Size(stored * slots)));
}

} // namespace

bool hasExpandableSides(Operation *dot) {
  auto op = cast<DotGeneralOp>(dot);
  auto isBounded = [](Value value) { return bool(tensorType(value).getEncoding()); };
  return !op.isPlain() && llvm::none_of(op.getOperands(), isBounded) &&
         llvm::all_of(sidesOf(op), canExpandSide);
}

// An algorithm says how to multiply the stored elements, so it is not applied to the scaled ones.
Replacements emitPlainDot(TensorBuilder &builder, Operation *dot) {
  auto op = cast<DotGeneralOp>(dot);
  Type element = scalingElement(op);
  auto sides = llvm::map_to_vector(sidesOf(op), [&](const DotSide &side) {
    Value values = builder.convert(dequantized(builder, side.stored), element);
    if (side.scaling)
      values = emitScaled(builder, side, values);
    return side.sparsity ? emitDense(builder, side, values) : values;
  });
  return {builder.emit<DotGeneralOp>(withElements(op, element), sides[0], sides[1],
                                     op.getDotDimensionNumbers(), op.getPrecisionConfigAttr(),
                                     nullptr)};
}

} // namespace hlokit::expanding
