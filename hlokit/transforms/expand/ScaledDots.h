#pragma once

#include "hlokit/rewrite/Expansion.h"

// Writes a scaled or sparse dot_general as a plain one of the tensors that its sides stand for.

namespace hlokit::expanding {

/// False for a plain op, and where a size that the blocks or the sparsity need is not known.
bool hasExpandableSides(mlir::Operation *dot);
Replacements emitPlainDot(TensorBuilder &builder, mlir::Operation *dot);

} // namespace hlokit::expanding
