#pragma once

#include "hlokit/rewrite/Builder.h"

// Reading and writing whole slices of a tensor, at positions along one dimension.

namespace hlokit::catalogue {

/// The result has the dimensions of `positions` in place of `axis`.
mlir::Value takeSlices(TensorBuilder &builder, mlir::Value x, int64_t axis, mlir::Value positions);

/// `positions` is a list, with an entry for each slice of `update`.
mlir::Value putSlices(TensorBuilder &builder, mlir::Value x, int64_t axis, mlir::Value positions,
                      mlir::Value update);

} // namespace hlokit::catalogue
