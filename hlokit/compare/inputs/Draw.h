#pragma once

#include "hlokit/compare/inputs/Needs.h"
#include "hlokit/interpreter/Tensor.h"

namespace hlokit {

/// How to make up one array.
struct ArrayRecipe {
  enum Pattern { Bell, Ties, Positive, Negative };

  Pattern pattern = Bell;
  /// The standard deviation of floats.
  double scale = 1;
  /// Whether floats are kept where the program's square roots and logarithms are defined.
  bool keepsDomain = false;
  /// Unless the program needs another.
  IntegerRange integers;
  /// The program's own constants, for `Ties` to hit.
  llvm::ArrayRef<double> thresholds;
  /// Counts up from trial to trial, so that a single value can take each choice in turn.
  unsigned turn = 0;
  /// The smallest size of a dynamic dimension.
  int64_t dynamicSize = 1;
  uint64_t key = 0;
};

/// Throws RunError if it is too large.
Tensor drawArray(mlir::Type elementType, llvm::ArrayRef<int64_t> shape, const InputNeeds &needs,
                 const ArrayRecipe &recipe);

} // namespace hlokit
