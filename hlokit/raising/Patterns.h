#pragma once

#include "hlokit/composite/Outliner.h"

namespace hlokit {

/// An operation that a user describes by a function which computes it.
struct UserPattern {
  CompositeInfo info;
  mlir::func::FuncOp example;
  std::shared_ptr<mlir::OwningOpRef<mlir::ModuleOp>> file;
};

/// The public functions of the files, largest first, so that none takes away a part of another.
mlir::FailureOr<std::vector<UserPattern>> loadPatterns(llvm::ArrayRef<std::string> paths,
                                                       mlir::MLIRContext *context);

/// Replaces each occurrence by a composite, except in the decompositions of finished composites and
/// of its own. With `explain`, remarks say where, and what was wrong with near misses.
void raisePattern(const UserPattern &pattern, mlir::ModuleOp module,
                  llvm::function_ref<bool(mlir::stablehlo::CompositeOp)> isFinished, bool explain);

} // namespace hlokit
