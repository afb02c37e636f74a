#pragma once

#include "hlokit/transforms/TripCount.h"

// Loops of the form `for (i = start; i < limit; ++i)`.

namespace hlokit::simplify {

/// What the body adds to one of the loop's values, if that is a constant integer.
std::optional<llvm::APSInt> stepOf(mlir::stablehlo::WhileOp loop, unsigned lane);

/// Such a loop is sure to end.
bool isCounted(mlir::stablehlo::WhileOp loop);

} // namespace hlokit::simplify
