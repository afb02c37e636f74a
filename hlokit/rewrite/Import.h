#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

#include <unordered_map>

namespace hlokit {

/// Brings functions of other modules of the same context into one module, each distinct one once.
class FunctionImporter {
public:
  explicit FunctionImporter(mlir::SymbolTable &host) : host(host) {}

  /// Copies `function` with all that it refers to, as private functions. It is called `name` unless
  /// that is taken or an equal one came before. The module of `function` is not changed.
  mlir::func::FuncOp import(mlir::func::FuncOp function, llvm::StringRef name);

private:
  mlir::StringAttr unusedName(llvm::StringRef wanted, mlir::MLIRContext *context);
  mlir::Operation *findEqual(mlir::Operation *symbol);

  mlir::SymbolTable &host;
  std::unordered_multimap<size_t, mlir::func::FuncOp> byHash;
  llvm::StringMap<unsigned> namesTried;
  llvm::DenseSet<mlir::StringAttr> reserved;
};

} // namespace hlokit
