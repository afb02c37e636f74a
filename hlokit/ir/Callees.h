#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"

// This analysis is with the dialect, since a composite's own side effects follow from it.

namespace hlokit {

/// The symbol that a call or a composite runs; null for any other op, and for a guard.
mlir::StringAttr calleeName(mlir::Operation *op);
void setCalleeName(mlir::Operation *op, mlir::StringAttr name);

/// What calls and composites lead to. Each function is looked at once, when it is first asked for.
/// As the listener of a rewriter, it forgets just what a change makes untrue.
class Callees : public mlir::RewriterBase::Listener {
public:
  /// Of a function together with everything that it reaches.
  struct Summary {
    bool hasEffects = false;
    /// A function among them that reaches itself.
    mlir::func::FuncOp recursive;
    /// The longest chain of functions, this one included.
    int64_t depth = 1;
    /// The number of its ops once all composites are inlined.
    double inlinedOps = 0;
  };

  explicit Callees(const mlir::SymbolTable &symbols) : symbols(symbols) {}

  /// The function of a call or a composite; null for any other op.
  mlir::func::FuncOp calleeOf(mlir::Operation *op) const;

  Summary summarize(mlir::func::FuncOp function);

  /// Unlike MLIR's own test, this sees through calls.
  bool hasEffects(mlir::Operation *op);

  /// Tells each composite whether its decomposition is pure, for MLIR's own passes to ask.
  void notePurity();

  void notifyOperationInserted(mlir::Operation *op, mlir::OpBuilder::InsertPoint) override;
  void notifyOperationModified(mlir::Operation *op) override;
  void notifyOperationErased(mlir::Operation *op) override;

private:
  void forgetAround(mlir::Operation *op);

  const mlir::SymbolTable &symbols;
  llvm::DenseMap<mlir::Operation *, Summary> summaries;
  /// For each function, those whose summaries rest on its own.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Operation *, 2>> callers;
  bool mayHaveNotes = true;
};

} // namespace hlokit
