#pragma once

#include "hlokit/ir/Ops.h"

namespace hlokit::simplify {

/// The value or the constant that an op of one result always gives, or null. This builds nothing,
/// so it also serves as the ops' own folder.
mlir::OpFoldResult foldIdentity(mlir::Operation *op);

/// Whether `op(x, right)` is `x` for every `x`, to the sign of a zero.
bool isNeutral(mlir::Operation *op, mlir::Value right);
/// Whether it is `right` for every `x`.
bool isAbsorbing(mlir::Operation *op, mlir::Value right);

/// The constant of a tensor that has no elements; null for any other value.
mlir::DenseElementsAttr emptyConstant(mlir::Value value);

} // namespace hlokit::simplify
