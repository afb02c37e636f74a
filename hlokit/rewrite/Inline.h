#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hlokit {

/// For the copy of an op of a function, whose own location does not say which use it came from.
mlir::Location inlinedLocation(mlir::Location own, mlir::Location site);

/// Copies the ops of a function of one block to the builder's position, and gives the values that
/// it returns there. The copies are located at `site` too, unless that is unknown. What the
/// function says of its arguments and results is said of those values.
llvm::SmallVector<mlir::Value>
copyBody(mlir::OpBuilder &builder, mlir::func::FuncOp function, mlir::ValueRange arguments,
         mlir::Location site, llvm::function_ref<void(mlir::Operation *)> onCopy = nullptr);

/// Lets MLIR's own inliner open every call but a guard, or one where a sharding would be lost.
void registerCallInliner(mlir::DialectRegistry &registry);

} // namespace hlokit
