#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

namespace hlokit {

/// What calls and composites lead to. Each function is looked at once, when it is first asked for.
class Callees {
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

private:
  const mlir::SymbolTable &symbols;
  llvm::DenseMap<mlir::Operation *, Summary> summaries;
};

/// Rewrites each function that is not in `mayGo`, and each one in it that a rewritten function
/// still refers to. The others are erased.
mlir::LogicalResult
rewriteLiveFunctions(mlir::SymbolTable &symbols, const llvm::DenseSet<mlir::Operation *> &mayGo,
                     llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp)> rewrite);

/// For the copy of an op of a function, whose own location does not say which use it came from.
mlir::Location inlinedLocation(mlir::Location own, mlir::Location site);

} // namespace hlokit
