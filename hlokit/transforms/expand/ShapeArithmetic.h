#pragma once

#include "hlokit/rewrite/Builder.h"

// The ops of MLIR's shape, tensor and arith dialects that work out shapes, as StableHLO ops.

namespace hlokit::expanding {

/// A tensor for a scalar, a size, a shape or a witness, with `i64` for `index`; else the same type.
mlir::Type asTensorType(mlir::Type type);

/// Emits the result of an op, given its operands as tensors. A shape's length must be static.
using ShapeOpEmitter =
    std::function<mlir::Value(TensorBuilder &, mlir::Operation *, llvm::ArrayRef<mlir::Value>)>;

void forEachShapeOp(llvm::function_ref<void(llvm::StringRef name, ShapeOpEmitter)> visit);

} // namespace hlokit::expanding
