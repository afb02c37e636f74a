#pragma once

#include "hlokit/backends/Profile.h"
#include "hlokit/rewrite/Builder.h"

// The changes that a rule makes to an operand or to the result of the composite `op`.

namespace hlokit {

/// Why they cannot be made to a value of this type, to follow its name; empty if they can.
llvm::StringRef objectionToLayout(const ProfileRule::Operand &layout,
                                  mlir::stablehlo::CompositeOp op, mlir::Type type);

mlir::Value layOut(TensorBuilder &builder, const ProfileRule::Operand &layout,
                   mlir::stablehlo::CompositeOp op, mlir::Value value);
/// What `layOut` makes of a result's type.
mlir::Type laidOutType(const ProfileRule::Operand &layout, mlir::stablehlo::CompositeOp op,
                       mlir::Type type);
/// Back to `type`, which the value had before `layOut`.
mlir::Value undoLayout(TensorBuilder &builder, const ProfileRule::Operand &layout,
                       mlir::Value value, mlir::Type type);

/// These make no op where nothing would change. Shapes are static, except for a transposition.
mlir::Value transposed(TensorBuilder &builder, mlir::Value value,
                       llvm::ArrayRef<int64_t> permutation);
mlir::Value reshaped(TensorBuilder &builder, mlir::Value value, llvm::ArrayRef<int64_t> shape);

/// Integers within limits, as a signed type of at least 32 bits. `limits` holds the highest value
/// for each position of the last dimension, or one for all.
mlir::Value clampedIndices(TensorBuilder &builder, mlir::Value indices, int64_t lowest,
                           llvm::ArrayRef<int64_t> limits);

} // namespace hlokit
