#pragma once

#include "hlokit/rewrite/Expansion.h"

// Dots and convolutions of quantized operands, as sums of products of integers.

namespace hlokit::quantizing {

/// Whether the sums fit 32 bits, and the scales can be applied to them afterwards.
bool isIntegerProduct(mlir::Operation *op);
Replacements emitIntegerProduct(TensorBuilder &builder, mlir::Operation *op);

} // namespace hlokit::quantizing
