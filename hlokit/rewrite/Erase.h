#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace hlokit {

class Callees;

/// Erases each of `candidates` that has no users and that `mayGo` accepts, last first, and then in
/// the same way the ops that it read. `mayGo` is asked just before, and never about a terminator.
void eraseIfUnused(llvm::ArrayRef<mlir::Operation *> candidates,
                   llvm::function_ref<bool(mlir::Operation *)> mayGo);

/// Erases the ops inside `root` that have results, no users and no side effects.
void eraseDeadOps(mlir::Operation *root, Callees &callees,
                  llvm::function_ref<bool(mlir::Operation *)> mustStay = nullptr);
void eraseDeadOps(mlir::ModuleOp module,
                  llvm::function_ref<bool(mlir::Operation *)> mustStay = nullptr);

/// Erases those of `ops`, which are in order, that nothing else uses, whatever their side effects,
/// and the constants that only they used. Returns the rest, last first.
llvm::SmallVector<mlir::Operation *> eraseUnused(llvm::ArrayRef<mlir::Operation *> ops);

} // namespace hlokit
