#pragma once

#include "hlokit/kernels/Reducer.h"
#include "mlir/IR/Region.h"

namespace hlokit {

/// The operation, if the region does nothing but apply it to its two scalars, in either order.
std::optional<Reducer> recognizeReducer(mlir::Region &region);

} // namespace hlokit
