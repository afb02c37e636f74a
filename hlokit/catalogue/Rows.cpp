#include "hlokit/catalogue/Rows.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::catalogue {

Expr Rows::spread(Value value, ArrayRef<int64_t> along) {
  return of(scope.builder.broadcast(value, sizes, along));
}

Expr Rows::spread(Value value) { return spread(value, dimensionRange(0, sizes.size())); }

template <typename Combine>
Expr Rows::reduce(Expr x, double start) {
  TensorBuilder &builder = scope.builder;
  Value first = builder.splat(builder.getFloatAttr(x.element(), start), {});
  auto reduction = builder.emit<ReduceOp>(ValueRange{x.value}, ValueRange{first},
                                          builder.getDenseI64ArrayAttr(dimensions));
  {
    OpBuilder::InsertionGuard guard(builder);
    Block *body = builder.enter(reduction.getBody(), {first.getType(), first.getType()});
    builder.emit<ReturnOp>(
        builder.emit<Combine>(body->getArgument(0), body->getArgument(1))->getResults());
  }
  SmallVector<int64_t> kept = dimensionRange(0, sizes.size());
  llvm::erase_if(kept, [&](int64_t each) { return llvm::is_contained(dimensions, each); });
  return spread(reduction.getResult(0), kept);
}

Expr Rows::sum(Expr x) { return reduce<AddOp>(x, 0); }

Expr Rows::largest(Expr x) { return reduce<MaxOp>(x, -expr::kInfinity); }

Expr Rows::length(Type element) {
  TensorBuilder &builder = scope.builder;
  Value product;
  for (int64_t dimension : dimensions) {
    Value size = builder.convert(builder.scalar(sizes[dimension]), element);
    product = product ? builder.emit<MulOp>(product, size) : size;
  }
  return spread(product, {});
}

} // namespace hlokit::catalogue
