#pragma once

#include "hlokit/rewrite/Expansion.h"

// A batching dimension of a gather or a scatter is one more indexed dimension, whose index counts
// up along the paired dimension of the indices. Indices [[7], [4]] for the rows of a matrix thus
// become [[0, 7], [1, 4]].

namespace hlokit::expanding {

bool hasBatchingDimensions(mlir::Operation *op);
Replacements emitWithoutBatching(TensorBuilder &builder, mlir::Operation *op);

} // namespace hlokit::expanding
