#pragma once

#include "hlokit/ir/Ops.h"

#include <array>

namespace mlir::stablehlo {

/// How the elements along one dimension share scales. Seen as `[runs, chunks, interleaved, step]`,
/// the element at `[r, c, i, s]` takes the scale `r * interleaved + i`. For example, 16 elements
/// with 4 scales, a step of 2 and a stride of 4 are seen as `[2, 2, 2, 2]`, and take the scales
///
///   0 0 1 1 0 0 1 1 2 2 3 3 2 2 3 3
struct ScaleBlocks {
  int64_t runs, chunks, interleaved, step;

  /// More than there are elements if the last block is not full.
  int64_t covered() const { return runs * chunks * interleaved * step; }
};

/// `lhs` or `rhs` of a `dot_general`, with what scales and expands it. What it lacks is null.
struct DotSide {
  StringRef name;
  Value stored;
  ArrayRef<int64_t> contracted;
  TensorBlockScalingConfigAttr scaling = {};
  TensorSparsityConfigAttr sparsity = {};
  Value scale = {}, zeroPoint = {}, indices = {};

  /// The shape that the side has once the zeros of its sparsity are filled in.
  Extents denseExtents() const;

  /// Whether the blocks along `dim` are cut in chunks that alternate with those of other blocks.
  bool isInterleaved(int64_t dim) const;
  /// The blocks along `dim`, where the side has `size` elements, at least one, and `scales` scales.
  ScaleBlocks blocksAlong(int64_t dim, int64_t size, int64_t scales) const;
};

/// The sides of a valid op.
std::array<DotSide, 2> sidesOf(DotGeneralOp op);

/// The element type in which to scale the sides: of at least 32 bits, and of the most general kind
/// among the sides, the scales, the zero points and the result.
Type scalingElement(DotGeneralOp op);

/// Checks the two configurations against the operands.
LogicalResult verifyScalingAndSparsity(DotGeneralOp op);

} // namespace mlir::stablehlo
