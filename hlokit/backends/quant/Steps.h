#pragma once

#include "hlokit/composite/Outliner.h"
#include "hlokit/interpreter/Tensor.h"
#include "hlokit/rewrite/Builder.h"

namespace hlokit::targets {

/// Dense f32 values, with a scale for all or for each position along `axis`.
struct Steps {
  Tensor values;
  llvm::SmallVector<double> scales = {1};
  /// `inner` counts the elements after that axis.
  int64_t inner = 1, axis = 0;
};

/// For dense f32 scales of the values' shape. The dimensions from the first to the last along which
/// they differ are merged into the axis. Nothing if that leaves a scale for each value.
std::optional<Steps> withScales(const Tensor &values, const Tensor &scales);

/// The scaled values, from a constant of 4 or 8 bits that is `held`. Null unless the scales are
/// positive, and the values are whole and fit.
mlir::Value emitStored(TensorBuilder &builder, Outliner &outliner, const Steps &steps,
                       int64_t bits);

/// Hides a constant from the folder.
mlir::Value held(TensorBuilder &builder, mlir::Value constant);

} // namespace hlokit::targets
