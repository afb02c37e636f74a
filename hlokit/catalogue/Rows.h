#pragma once

#include "hlokit/rewrite/Expression.h"

namespace hlokit::catalogue {

/// Reduces tensors of one shape along some dimensions, and repeats the result along them.
class Rows {
public:
  Rows(TensorBuilder &builder, Sizes sizes, llvm::ArrayRef<int64_t> dimensions)
      : scope(builder, sizes), sizes(std::move(sizes)), dimensions(dimensions) {}

  expr::Expr of(mlir::Value value) { return {scope, value}; }
  /// Broadcasts a value, whose dimensions go `along` these, or else keep their places.
  expr::Expr spread(mlir::Value value, llvm::ArrayRef<int64_t> along);
  expr::Expr spread(mlir::Value value);

  expr::Expr sum(expr::Expr x);
  expr::Expr largest(expr::Expr x);
  /// The number of elements in a row.
  expr::Expr length(mlir::Type element);

private:
  template <typename Combine>
  expr::Expr reduce(expr::Expr x, double start);

  expr::ExprScope scope;
  Sizes sizes;
  llvm::SmallVector<int64_t> dimensions;
};

} // namespace hlokit::catalogue
