#pragma once

#include "hlokit/chlo/Ops.h"

namespace mlir::chlo {

/// The shape that the op has for its operands' types. Its element type does not follow.
FailureOr<stablehlo::Extents> raggedDotExtents(RaggedDotOp op);

} // namespace mlir::chlo
