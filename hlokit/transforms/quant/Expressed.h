#pragma once

#include "mlir/IR/Operation.h"

namespace hlokit::quantizing {

/// Whether an op, given quantized values, computes on the floats that they stand for. The others
/// move the stored integers, or leave the computing to their regions.
bool computesOnExpressed(mlir::Operation *op);

} // namespace hlokit::quantizing
