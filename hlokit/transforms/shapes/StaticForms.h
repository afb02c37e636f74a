#pragma once

#include "mlir/IR/SymbolTable.h"

namespace hlokit::shapes {

/// Whether the op has operands that give sizes.
bool takesSizes(mlir::Operation *op);

/// Makes the static op of the same result types just before `op`, and does not verify it. Null
/// unless the sizes are constant, and for a custom call.
mlir::Operation *createStaticForm(mlir::Operation *op);

/// Replaces an op whose sizes are constant by the static op of the same result types, and erases
/// it. Gives the op that now stands in its place, which is `op` if there is no static form.
mlir::FailureOr<mlir::Operation *> makeStatic(mlir::Operation *op, mlir::SymbolTable &symbols);

} // namespace hlokit::shapes
