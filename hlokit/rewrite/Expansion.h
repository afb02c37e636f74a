#pragma once

#include "hlokit/rewrite/Builder.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

// Patterns that write one op in terms of others.

namespace hlokit {

using Replacements = llvm::SmallVector<mlir::Value, 2>;

struct Expansion {
  /// Empty for an op of any name.
  llvm::StringRef opName;
  /// Null if every op of that name is expanded.
  bool (*applies)(mlir::Operation *);
  /// Emits a value for each result, which is then converted or quantized to the result's type. The
  /// op's annotations are carried over, and what is emitted but not used is erased.
  Replacements (*emit)(TensorBuilder &, mlir::Operation *);
};

void addExpansions(mlir::RewritePatternSet &patterns, llvm::ArrayRef<Expansion> expansions,
                   mlir::PatternBenefit benefit = 1);

/// Applies patterns inside `root` until none matches. Unlike `applyPatterns`, it leaves all other
/// ops alone, even unused ones. A pattern may erase its op and earlier ones, but no later op.
void expandAll(mlir::Operation *root, const mlir::FrozenRewritePatternSet &patterns);
void expandAll(mlir::Operation *root,
               llvm::function_ref<void(mlir::MLIRContext *, mlir::RewritePatternSet *)> populate);

/// Emits a copy of `op` with other operands and, unless `types` is empty, other result types. It
/// lacks the annotations, which belong to the values that replace the op.
mlir::Operation *copyWith(mlir::OpBuilder &builder, mlir::Operation *op, mlir::ValueRange operands,
                          mlir::TypeRange types = {});

/// The type of `value` with other elements.
mlir::RankedTensorType withElements(mlir::Value value, mlir::Type element);

/// The floats that a quantized value stands for, and their type. Others are returned as they are.
mlir::Value dequantized(TensorBuilder &builder, mlir::Value value);
mlir::Type dequantizedType(mlir::Type type);

/// Whether an op that is in no block obeys its own rules. Nothing is reported.
bool obeysRules(mlir::Operation *op);

} // namespace hlokit
