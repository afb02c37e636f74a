#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace hlokit {

/// Rewrites each function that is not in `mayGo`, and each one in it that a rewritten function
/// still refers to. The others are erased.
mlir::LogicalResult
rewriteLiveFunctions(mlir::SymbolTable &symbols, const llvm::DenseSet<mlir::Operation *> &mayGo,
                     llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp)> rewrite);

/// Erases the private functions that a pass leaves without users. Those that never had any stay.
class FunctionSweeper {
public:
  explicit FunctionSweeper(mlir::ModuleOp module);

  bool isReferenced(mlir::Operation *function) const { return referenced.contains(function); }
  /// Makes one more function subject to the sweep.
  void adopt(mlir::Operation *function) { mayGo.insert(function); }
  void sweep(mlir::SymbolTable &symbols);

private:
  llvm::DenseSet<mlir::Operation *> referenced, mayGo;
};

} // namespace hlokit
