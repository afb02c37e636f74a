#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

// What a program needs of its arguments, read from the ops that they reach.

namespace hlokit {

/// Inclusive.
struct IntegerRange {
  bool operator==(const IntegerRange &) const = default;

  /// Doubles, so that moving an open end does not overflow.
  double low = -INFINITY, high = INFINITY;
  /// Whether it also counts along a dimension of dynamic size.
  bool isBelowDynamicSize = false;
};

struct InputNeeds {
  /// Keeps the range as it is if the two have nothing in common.
  void narrow(IntegerRange other);

  // These are guesses, which trials follow if the results are otherwise NaN.
  bool isPositive = false, isWithinOne = false, isAboveOne = false, isWellConditioned = false;

  // For integers. These always hold.
  IntegerRange range;
  bool isNonzero = false, isDistinct = false, isSorted = false;
  /// The number of branches that it chooses from.
  int64_t branches = 0;

  /// If it is the weight of a product or a convolution, the number of terms in each sum.
  int64_t fanIn = 0;
  /// Whether it is a vector or a scalar that is spread over larger tensors, as a bias is.
  bool isSpread = false;
};

struct ProgramNeeds {
  explicit ProgramNeeds(mlir::func::FuncOp function);

  /// By the number of the argument.
  std::vector<InputNeeds> arguments;
  /// The constants that the program compares values with or clamps them to.
  std::vector<double> floatThresholds, integerThresholds;
};

} // namespace hlokit
