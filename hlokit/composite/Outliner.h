#pragma once

#include "hlokit/analysis/Uses.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Erase.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/StringMap.h"

#include <unordered_map>

namespace hlokit {

/// What a composite says about itself. The name needs a namespace, as in `acme.gelu`.
struct CompositeInfo {
  std::string name;
  mlir::NamedAttrList attributes = {};
  int32_t version = 0;
};

/// Makes the composites of one module and their decompositions. Keep one for a whole pass: it holds
/// the symbol table, so nothing else may add, rename or erase functions while it lives.
class Outliner {
public:
  /// Fills a decomposition, given a value for each operand, and returns its results.
  using BodyBuilder = llvm::function_ref<llvm::SmallVector<mlir::Value>(
      mlir::OpBuilder &builder, mlir::ValueRange arguments)>;

  explicit Outliner(mlir::ModuleOp module);

  /// Creates a composite at the builder's position. The body may make composites itself, and may
  /// use any value that is in sight there: a constant is cloned into the decomposition, and any
  /// other becomes a trailing operand. A decomposition equal to an earlier one is shared.
  /// The composite takes over the shardings of its results. In a module with a mesh, it also gets
  /// the sharding rule that follows from the decomposition.
  mlir::stablehlo::CompositeOp create(mlir::OpBuilder &builder, mlir::Location location,
                                      const CompositeInfo &info, mlir::ValueRange operands,
                                      BodyBuilder body);

  /// Creates a composite that computes `results` from `operands` with copies of `ops`, which are in
  /// order. The ops themselves and their uses stay as they are.
  mlir::stablehlo::CompositeOp outline(mlir::OpBuilder &builder, mlir::Location location,
                                       const CompositeInfo &info, mlir::ValueRange operands,
                                       llvm::ArrayRef<mlir::Operation *> ops,
                                       mlir::ValueRange results);

  /// Replaces one op by a composite of its operands, and erases it.
  mlir::stablehlo::CompositeOp wrap(mlir::Operation *op, const CompositeInfo &info);

  /// The same, but the op and its uses stay as they are.
  mlir::stablehlo::CompositeOp copyIntoComposite(mlir::OpBuilder &builder, mlir::Operation *op,
                                                 const CompositeInfo &info);

  mlir::SymbolTable &symbolTable() { return symbols; }

private:
  /// The decompositions of one composite name.
  struct Family {
    std::unordered_multimap<size_t, mlir::func::FuncOp> byHash;
    int64_t namesTaken = 0;
    mlir::func::FuncOp last = nullptr;
  };

  mlir::func::FuncOp share(llvm::StringRef name, mlir::OwningOpRef<mlir::func::FuncOp> function,
                           mlir::Operation *user);

  mlir::SymbolTable symbols;
  llvm::StringMap<Family> families;
  bool writesShardingRules;
  llvm::DenseMap<mlir::Operation *, mlir::Attribute> shardingRules;
};

} // namespace hlokit
