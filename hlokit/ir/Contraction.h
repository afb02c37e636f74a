#pragma once

#include "hlokit/ir/Attributes.h"
#include "hlokit/ir/Rules.h"

namespace mlir::stablehlo {

/// The shape of a `dot_general`. Its element type does not follow from the operands.
FailureOr<Extents> dotGeneralExtents(const Rules &rules, ArrayRef<Extent> lhs, ArrayRef<Extent> rhs,
                                     DotDimensionNumbersAttr dims);

LogicalResult checkPrecisions(const Rules &rules, Constraint constraint, ArrayAttr precisions);

} // namespace mlir::stablehlo
