#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/ir/Window.h"

namespace hlokit {

/// How a window slides along each dimension of a tensor.
using Sliding = llvm::SmallVector<mlir::stablehlo::WindowDimension, 5>;

/// From an op's lists, of which the empty ones take defaults. `padding` holds pairs.
Sliding makeSliding(int64_t rank, llvm::ArrayRef<int64_t> strides, llvm::ArrayRef<int64_t> padding,
                    llvm::ArrayRef<int64_t> inputDilations = {},
                    llvm::ArrayRef<int64_t> windowDilations = {});

inline llvm::ArrayRef<int64_t> orEmpty(std::optional<llvm::ArrayRef<int64_t>> list) {
  return list.value_or(llvm::ArrayRef<int64_t>());
}
Dims orEmpty(mlir::DenseIntElementsAttr padding);

/// A view of twice the input's rank: first which window, then which element within it. Nothing is
/// copied unless there is padding.
Tensor viewWindows(const Tensor &input, const Tensor &padValue, llvm::ArrayRef<int64_t> windowShape,
                   const Sliding &sliding);

} // namespace hlokit
