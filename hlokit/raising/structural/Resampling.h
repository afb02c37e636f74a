#pragma once

#include "hlokit/raising/Known.h"
#include "hlokit/raising/structural/Matchers.h"

// A resize is spelled with gathers, contractions or broadcasts, and in each case its result is a
// weighted sum of elements of x, along each axis on its own. So the ops after x are followed with
// those weights in place of numbers. PyTorch doubles 2 elements to 4 like this:
//
//   %low  = gather(%x, [0, 0, 0, 1])            x0    x0           x0           x1
//   %high = gather(%x, [1, 1, 1, 1])            x1    x1           x1           x1
//   %low + (%high - %low) * [0, ¼, ¾, ¼]        x0    ¾x0 + ¼x1    ¼x0 + ¾x1    x1
//
// The last line is then compared with the definition. The cost is that of one line for each axis,
// whatever the other sizes are.

namespace hlokit::raising {

/// A weighted sum of the elements along one axis of x, by ascending position.
using Mix = llvm::SmallVector<std::pair<int64_t, double>, 2>;

/// `a + weight * b`.
Mix mixed(const Mix &a, const Mix &b, double weight);

/// What one dimension of a value holds.
struct Line {
  bool operator==(const Line &) const = default;
  Mix at(int64_t position) const { return mixes.empty() ? Mix{{position, 1}} : mixes[position]; }

  /// The axis of x that it reads. With none, the value is the same all along it.
  int64_t axis = kNoDimension;
  /// For each position; empty if the axis is as it was.
  std::vector<Mix> mixes = {};
};

struct Resampling {
  llvm::SmallVector<Line, 4> lines;
  double gain = 1;
  /// The relative spacing of the coarsest floats among the weights.
  double roundoff = 0;
  /// The further terms of a sum that is not yet complete enough to be one product of lines.
  std::vector<Resampling> unmerged = {};
};

/// The values that are resamplings of one tensor, in the order in which they were reached.
using Resamplings = llvm::MapVector<mlir::Value, Resampling>;

Resamplings followResamplings(Search &search, KnownTensors &known, mlir::Value x);

/// The matrix by which `op` contracts its other operand, with a row for each new position, if that
/// is a constant whose first row sums to 1.
std::optional<Tensor> resamplingMatrix(KnownTensors &known, mlir::stablehlo::DotGeneralOp op,
                                       unsigned side);

} // namespace hlokit::raising
