#pragma once

#include "hlokit/compare/Case.h"

// Making a case of some ops of a program.

namespace hlokit {

using Steps = llvm::SmallVector<mlir::Operation *>;

/// The ops of a block that do its work: not its constants, guards or terminator.
Steps stepsOf(mlir::Block &block);

/// The values from outside that the steps read, apart from constants, in the order of their use.
llvm::SmallVector<mlir::Value> sourcesOf(llvm::ArrayRef<mlir::Operation *> steps);

/// A program of copies of some steps of one block.
struct Cutout {
  /// The steps are in order, and need not be neighbours. The constants and functions that they use
  /// are copied too. Their results are returned unless only they themselves use them.
  explicit Cutout(llvm::ArrayRef<mlir::Operation *> steps);

  /// Runs it on the leaves of `sources`, for the results to expect.
  mlir::FailureOr<Case> complete(llvm::ArrayRef<Tensor> inputs, const RunOptions &options) &&;

  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The values of the original that became its arguments.
  llvm::SmallVector<mlir::Value> sources;
};

/// With the values that its sources have in a run of `whole`, when that gets to `before` for the
/// `round`-th time, from 0. It fails silently if it never does.
mlir::FailureOr<Case> completeFrom(const Case &whole, Cutout cutout, mlir::Operation *before,
                                   int64_t round, const RunOptions &options);

/// The same for the steps of any block of `whole`.
mlir::FailureOr<Case> cutCase(const Case &whole, llvm::ArrayRef<mlir::Operation *> steps,
                              const RunOptions &options, int64_t round = 0);

/// Erases the functions that @main does not reach.
void keepReachable(mlir::ModuleOp module);

/// Fixes the program's dynamic sizes to those of its inputs, and folds the shapes that follow. It
/// fails silently, and also if there are none.
mlir::FailureOr<Case> withStaticShapes(const Case &whole);

} // namespace hlokit
