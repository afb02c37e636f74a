#pragma once

#include "mlir/IR/Builders.h"

namespace hlokit {

/// The custom call that stands for a cast where a tensor is unranked.
constexpr llvm::StringLiteral kRetypeTarget = "stablehlo.shape_refinement_operand_wrapper";

/// The same value under a compatible type that is more or less specific. No cast is in StableHLO,
/// so this is a conversion that changes nothing.
mlir::Value retype(mlir::OpBuilder &builder, mlir::Value value, mlir::Type type);

/// Retypes each operand just before the op.
void retypeOperands(mlir::Operation *op, mlir::TypeRange types);

} // namespace hlokit
