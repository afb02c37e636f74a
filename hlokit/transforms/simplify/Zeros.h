#pragma once

#include "hlokit/transforms/simplify/RuleSet.h"

namespace hlokit::simplify {

/// Whether `sum`, which is `x + zero`, can be replaced by `x`. Adding 0 turns -0 into 0, and
/// `1 / sum` shows that as another infinity. So either `x` is never -0, or the sign reaches nothing
/// but the sign of a zero among the program's results.
bool mayDropZero(mlir::Value sum, mlir::Value x, mlir::Value zero,
                 const SimplifySettings &settings);

} // namespace hlokit::simplify
