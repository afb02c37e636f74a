#pragma once

#include "hlokit/raising/Draft.h"
#include "hlokit/raising/OpenCalls.h"

namespace hlokit::raising {

/// The one view that all matchers have of a function, and their one way to change it. In this view
/// calls are open, sharding constraints are out of the way, and constant expressions are numbers.
class Rewriter {
public:
  /// Lets `raise` work on each function of `module`, callers first. Functions that are no longer
  /// called afterwards are erased. The decompositions of composites that `isFinished` accepts are
  /// left as they are, and so are those that are made on the way.
  static void forEachFunction(mlir::ModuleOp module, Crossing crossing, Facts::Constants constants,
                              llvm::function_ref<bool(mlir::stablehlo::CompositeOp)> isFinished,
                              llvm::function_ref<void(Rewriter &)> raise);

  /// The ops that `isWanted` accepts, in order.
  llvm::SmallVector<mlir::Operation *>
  select(llvm::function_ref<bool(mlir::Operation *)> isWanted) const;

  /// Replaces `old` by the values that `write` makes just before `position`, in all ops that are
  /// not spared, and erases the ops that only they needed. An intermediate that is used elsewhere
  /// stays, and is computed twice.
  ///
  /// If the new ops are not valid, or would lose a sharding, nothing changes and this says why.
  using Write = llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::OpBuilder &, Draft &)>;
  llvm::StringRef replace(llvm::ArrayRef<mlir::Value> old, mlir::Operation *position, Write write,
                          llvm::function_ref<bool(mlir::Operation *)> isSpared = nullptr);

  /// Whether it has a constraint, or its op an annotation.
  bool isAnythingSaidOf(mlir::Value value) const;

  /// The call that `op` was copied for; null for an op of the function's own.
  mlir::Operation *callOf(mlir::Operation *op) const { return calls.callOf(op); }
  mlir::func::FuncOp calleeOf(mlir::Operation *op) const { return shared.callees.calleeOf(op); }
  bool hasEffects(mlir::Operation *op) const { return shared.callees.hasEffects(op); }

  const Facts &facts() const { return known; }
  /// Shows another function without its constraints, for as long as `look` runs.
  void read(mlir::func::FuncOp other, llvm::function_ref<void(const Facts &)> look) const;

private:
  /// What lasts from one function to the next.
  struct Shared {
    explicit Shared(mlir::ModuleOp module) : outliner(module), callees(outliner.symbolTable()) {}

    Outliner outliner;
    Callees callees;
    ScalarFolder folder;
    llvm::DenseSet<mlir::Operation *> crossed;
    /// Whether each decomposition is valid, and those that were made for a refused draft.
    llvm::DenseMap<mlir::Operation *, bool> isValid;
    llvm::SetVector<mlir::Operation *> abandoned;
  };

  Rewriter(mlir::func::FuncOp function, Shared &shared, Facts::Constants constants)
      : function(function), shared(shared), known(shared.folder, constants) {}

  bool areValid(const Draft &draft, llvm::ArrayRef<mlir::Operation *> made);
  llvm::SmallVector<mlir::Operation *> dyingWith(llvm::ArrayRef<mlir::Value> old) const;
  void eraseDead(llvm::SmallVector<mlir::Operation *> maybeDead);

  mlir::func::FuncOp function;
  Shared &shared;
  Facts known;
  OpenCalls calls;
  HeldConstraints constraints;
};

} // namespace hlokit::raising
