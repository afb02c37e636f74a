#pragma once

#include "hlokit/raising/Axes.h"
#include "hlokit/raising/Reading.h"

namespace hlokit::raising {

/// The sums of windows of x.
struct Windows {
  Windows(mlir::Value x, mlir::Value sums)
      : x(x), sums(sums), window(rankOf(x), 1), strides(window), low(rankOf(x), 0), high(low) {}

  bool isPadded(int64_t axis) const { return low[axis] != 0 || high[axis] != 0; }
  auto geometry() const { return std::tie(window, strides, low, high); }

  /// How many elements of x the window at this position has along an axis.
  int64_t countWithin(int64_t axis, int64_t position) const {
    int64_t start = position * strides[axis] - low[axis];
    return std::min(start + window[axis], shapeOf(x)[axis]) - std::max<int64_t>(start, 0);
  }

  mlir::Value x, sums;
  llvm::SmallVector<int64_t> window, strides, low, high;
};

std::optional<Windows> readSlidingSums(const Facts &facts, mlir::stablehlo::ReduceWindowOp op);

/// A sum over the fast parts of the dimensions that a reshape splits.
std::optional<Windows> readBlockSums(const Facts &facts, mlir::stablehlo::ReduceOp op);

/// A convolution of each channel on its own by one constant, which thus multiplies the sums.
std::optional<Windows> readChannelSums(const Facts &facts, mlir::stablehlo::ConvolutionOp op);

/// The same sums, of the tensor that is padded with zeros to give x.
std::optional<Windows> beforePadding(const Facts &facts, Windows windows);

} // namespace hlokit::raising
