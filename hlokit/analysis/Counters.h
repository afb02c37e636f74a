#pragma once

#include "hlokit/ir/Ops.h"

// Loops of the form `for (i = start; i < limit; ++i)`.

namespace hlokit {

/// What the body adds to one of the loop's values, if that is a constant integer.
std::optional<llvm::APSInt> incrementOf(mlir::stablehlo::WhileOp loop, unsigned lane);

/// Such a loop is sure to end.
bool isCounted(mlir::stablehlo::WhileOp loop);

/// How often its body runs, if the start and the limit are constants.
std::optional<double> tripCount(mlir::stablehlo::WhileOp loop);

} // namespace hlokit
