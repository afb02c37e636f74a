#pragma once

#include "hlokit/compare/inputs/Needs.h"

// From what an op needs of an operand, back to the arguments that it was computed from. The
// function has been flattened.

namespace hlokit {

class NeedsTracer {
public:
  NeedsTracer(mlir::func::FuncOp function, std::vector<InputNeeds> &arguments)
      : entry(&function.front()), arguments(arguments) {}

  /// Through sums and products, up to what cannot be negative, such as a square.
  void needPositive(mlir::Value value);

  /// Through offsets and factors, up to what clamps it. `flag` is set too.
  void needRange(mlir::Value value, IntegerRange range, bool InputNeeds::*flag = nullptr);

  /// Through conjunctions, to the ranges that comparisons with constants give.
  void needTrue(mlir::Value condition);

  /// Through whatever moves, scales or adds elements.
  void need(mlir::Value value, bool InputNeeds::*flag);

  /// Those of the argument that `value` is, apart from its layout and type; null if there is none.
  InputNeeds *argumentBehind(mlir::Value value);

private:
  InputNeeds *needsOf(mlir::Value value);

  mlir::Block *entry;
  std::vector<InputNeeds> &arguments;
  llvm::DenseSet<mlir::Value> positive;
};

/// Before any broadcast, reshape, transpose, conversion or sharding.
mlir::Value plainSource(mlir::Value value);

/// The number of values that it counts through, if it is an iota of static size.
std::optional<int64_t> iotaLength(mlir::Value value);

} // namespace hlokit
