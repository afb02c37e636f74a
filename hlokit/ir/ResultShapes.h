#pragma once

#include "hlokit/ir/Ops.h"

// What the operands tell of the results' shapes, for ops without a shape function: their element
// type is free, or a size depends on what the op does not know. Each is in its family's file.

namespace mlir::stablehlo {

Extents dotExtents(DotOp op);
/// With the zeros of a sparse side counted in.
FailureOr<Extents> dotGeneralExtents(DotGeneralOp op);
/// Empty if the configuration tells nothing.
Extents einsumExtents(StringRef configuration, ValueRange operands);

Extents bitcastExtents(BitcastConvertOp op);

SmallVector<Type> allGatherTypes(AllGatherOp op);
SmallVector<Type> reduceScatterTypes(ReduceScatterOp op);

} // namespace mlir::stablehlo
