#pragma once

#include "hlokit/ir/Ops.h"

namespace hlokit::shapes {

bool isShapeAssertion(mlir::Operation *op);

/// Gives an error for the first shape assertion that is known not to hold, if there is one.
void reportFirstViolation(mlir::ModuleOp module);

} // namespace hlokit::shapes
