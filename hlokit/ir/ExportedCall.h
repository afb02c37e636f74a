#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hlokit {

/// How JAX calls the `@main` of an `Exported`. `@main` takes the index of the platform if there are
/// several, then a token for each ordered effect, and then those of the caller's inputs that it
/// uses. It returns as many tokens before its results.
struct ExportedCall {
  /// What `record` has put on the function, if that still fits its signature.
  static std::optional<ExportedCall> of(mlir::func::FuncOp function);
  static void forget(mlir::func::FuncOp function);

  /// Keeps this as an attribute of the function, unless it takes just the caller's inputs.
  void record(mlir::func::FuncOp function) const;
  bool fits(mlir::func::FuncOp function) const;

  bool takesPlatform() const { return platforms.size() > 1; }
  /// How many arguments of a function that this fits are not the caller's.
  unsigned hiddenArguments(mlir::func::FuncOp function) const {
    return function.getNumArguments() - kept.size();
  }

  int64_t inputCount = 0;
  /// The positions, among the caller's inputs, of those that the function takes.
  llvm::SmallVector<int64_t> kept;
  llvm::SmallVector<llvm::StringRef> platforms;
};

} // namespace hlokit
