#pragma once

#include "hlokit/ir/Ops.h"

#include <array>

namespace mlir::stablehlo {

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
};

/// The sides of a valid op.
std::array<DotSide, 2> sidesOf(DotGeneralOp op);

/// Checks the two configurations against the operands.
LogicalResult verifyScalingAndSparsity(DotGeneralOp op);

} // namespace mlir::stablehlo
