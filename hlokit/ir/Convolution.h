#pragma once

#include "hlokit/ir/Ops.h"

namespace mlir::stablehlo {

/// The shape that a convolution has for its operands' types. Its element type does not follow.
FailureOr<Extents> convolutionExtents(const Rules &rules, ConvolutionOp::Adaptor op);
FailureOr<Extents> convolutionExtents(const Rules &rules, DynamicConvOp::Adaptor op);

} // namespace mlir::stablehlo
