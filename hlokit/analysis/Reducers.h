#pragma once

#include "hlokit/kernels/Reducer.h"
#include "mlir/IR/Region.h"

namespace hlokit {

/// The operation, if the region does nothing but apply it to its two scalars, in either order.
std::optional<Reducer> recognizeReducer(mlir::Region &region);

/// Ops that accumulate promote their inputs to the elements of their results, which for quantized
/// ones takes the scales. This is the type of that result, and null for any other operand.
mlir::Type promotedType(mlir::OpOperand &operand);

} // namespace hlokit
