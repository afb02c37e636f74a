#pragma once

#include "hlokit/rewrite/Functions.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hlokit::shapes {

/// The copies of a module's functions, one for each way in which a function is used.
class Specializations {
public:
  explicit Specializations(mlir::ModuleOp module);

  /// Whether the function, or one that it calls, has anything to refine.
  bool isDynamic(mlir::func::FuncOp function) const { return dynamic.contains(function); }
  bool isReferenced(mlir::func::FuncOp function) const { return sweeper.isReferenced(function); }
  /// Whether it is only there to be called. Beside `@main`, a public function that is called is
  /// too.
  bool isInternal(mlir::func::FuncOp function) const;
  size_t countOf(mlir::func::FuncOp original) const;

  /// The copy for `key`, and whether it is new and so still equal to the original.
  std::pair<mlir::func::FuncOp, bool> copyFor(mlir::func::FuncOp original, mlir::Attribute key);

  /// Erases what is no longer used, and names the copies after their originals.
  void finish();

  mlir::SymbolTable symbols;

private:
  FunctionSweeper sweeper;
  llvm::DenseSet<mlir::Operation *> dynamic;
  llvm::DenseMap<std::pair<mlir::Operation *, mlir::Attribute>, mlir::func::FuncOp> byKey;
  /// From the name of an original to the working names of its copies.
  llvm::MapVector<mlir::StringAttr, llvm::SmallVector<mlir::StringAttr, 1>> copies;
};

} // namespace hlokit::shapes
