#pragma once

#include "mlir/IR/Attributes.h"

// The scaling and the sparsity of a dot_general, which an artifact stores as nested dictionaries
// such as `{lhs = {scale_idx = 2, block_sizes = [1, 32]}}`.

namespace hlokit::portable {

/// The dictionary for either configuration. Any other attribute is returned as it is.
mlir::Attribute storeDotConfig(mlir::Attribute value);

/// These are null if a member is missing, unknown or of the wrong kind.
mlir::Attribute loadBlockScaling(mlir::Attribute stored);
mlir::Attribute loadSparsity(mlir::Attribute stored);

} // namespace hlokit::portable
