#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/ir/DotSides.h"

namespace hlokit {

/// The dense tensor of `type` that a scaled or sparse side of a `dot_general` stands for. `stored`
/// is that side's own operand, and `operands` are all of the op's.
Tensor expandDotSide(const mlir::stablehlo::DotSide &side, const Tensor &stored,
                     llvm::ArrayRef<Tensor> operands, ElementType type);

} // namespace hlokit
