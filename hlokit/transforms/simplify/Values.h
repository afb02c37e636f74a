#pragma once

#include "hlokit/analysis/Literals.h"

// What a rule may ask about a value. None of these sees through an annotated op.

namespace hlokit::simplify {

/// Whether each element of the result is an element of one of `movedOperands`.
bool movesElements(mlir::Operation *op);
mlir::OperandRange movedOperands(mlir::Operation *op);

/// Whether the op rounds to a quantized type or computes on one, so that no algebra holds for it.
/// Moving elements within one per-tensor type does not count.
bool computesQuantized(mlir::Operation *op);

/// The op that defines `value`, if a rule may look through it.
mlir::Operation *producer(mlir::Value value);

template <typename OpType>
OpType producer(mlir::Value value) {
  auto op = value.getDefiningOp<OpType>();
  return op && producer(value) ? op : nullptr;
}

/// Equal constants count as the same.
bool isSameValue(mlir::Value a, mlir::Value b);
/// One op may use it several times.
bool hasOneUser(mlir::Value value);

bool hasStaticShape(mlir::Value value);
/// Of a static tensor, and INT64_MAX for anything else.
int64_t elementCount(mlir::Value value);
bool holds(mlir::Value value, unsigned elementKinds);
llvm::ArrayRef<int64_t> shapeOf(mlir::Value value);

} // namespace hlokit::simplify
