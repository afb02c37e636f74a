#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "mlir/IR/BuiltinOps.h"

namespace hlokit {

/// The dimensions along which the elements of a dense tensor differ.
Dims varyingDimensions(const Tensor &tensor);

/// Folding writes a bias or a scale out at the size of what it is combined with. That fills the
/// file, and hides it from a compiler that would fuse it. This makes such constants broadcasts
/// again.
void restoreBroadcasts(mlir::ModuleOp module);

} // namespace hlokit
