#pragma once

#include "mlir/IR/Operation.h"

// Which dimensions of an op belong together, stated once for each op.
//
// A factor is a loop of the op. Each dimension of an operand or a result is a product of factors,
// the slowest first, and one of size 1 has none:
//
//   dot_general 8x16, 16x4 -> 8x4      [i][k], [k][j] -> [i][j]      k is reduced
//   broadcast_in_dim 1x4 -> 8x4        [][j] -> [i][j]
//   reshape 2x12 -> 6x4                [i][j k] -> [i j][k]          i = 2, j = 3, k = 4

namespace hlokit {

struct Factor {
  enum Role {
    /// Each step gives its own part of the results, from its own part of the operands.
    Parallel,
    /// The steps are combined into one, so no result has it.
    Reduced,
    /// The op needs all of it at once, as a sort does.
    Whole
  };
  /// May be dynamic.
  int64_t size;
  Role role = Parallel;
};

struct Factors {
  /// Indices into `factors`.
  using OfDimension = llvm::SmallVector<unsigned, 2>;
  using OfTensor = llvm::SmallVector<OfDimension, 4>;

  /// A dimension that is one new factor, or none for size 1.
  OfDimension add(int64_t size, Factor::Role role = Factor::Parallel);
  OfTensor add(llvm::ArrayRef<int64_t> shape, Factor::Role role = Factor::Parallel);

  llvm::SmallVector<Factor, 4> factors;
  llvm::SmallVector<OfTensor, 2> operands;
  llvm::SmallVector<OfTensor, 1> results;
};

/// Nothing for an op that is not described, or that has a value which is not a ranked tensor.
std::optional<Factors> factorsOf(mlir::Operation *op);

/// Whether the op only moves or repeats the elements of its first operand.
bool isLayout(mlir::Operation *op);

} // namespace hlokit
