#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace hlokit::shapes {

/// Erases the ops inside `root` that have no effect and no users.
void eraseDeadOps(mlir::Operation *root);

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

} // namespace hlokit::shapes
