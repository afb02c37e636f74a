#pragma once

#include "hlokit/ir/Ops.h"

namespace hlokit::simplify {

/// How often the body of `for (i = start; i < limit; ++i)` runs, where the start and the limit are
/// constants.
std::optional<double> tripCount(mlir::stablehlo::WhileOp loop);

} // namespace hlokit::simplify
