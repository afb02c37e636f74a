#pragma once

#include "hlokit/ir/Ops.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace hlokit {

/// One dimension of a tensor that is being built.
struct Size {
  Size(int64_t size) : extent(size) {}
  Size(mlir::stablehlo::Extent extent, mlir::Value value) : extent(extent), value(value) {}

  mlir::stablehlo::Extent extent;
  /// A `tensor<i32>`, where the extent is not static.
  mlir::Value value;
};

using Sizes = llvm::SmallVector<Size, 6>;

/// Builds ops that take a shape: the static form where it is known, and else the dynamic one.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  template <typename OpType, typename... Arguments>
  OpType emit(Arguments &&...arguments) {
    return OpType::create(*this, getLoc(), std::forward<Arguments>(arguments)...);
  }

  Sizes sizesOf(mlir::Value value);
  /// As a `tensor<i32>`.
  mlir::Value scalar(const Size &size);

  /// `element` is an attribute of any element type.
  mlir::Value splat(mlir::Attribute element, llvm::ArrayRef<Size> sizes);
  mlir::Value zeros(mlir::Type element, llvm::ArrayRef<Size> sizes);
  mlir::Value iota(mlir::Type element, llvm::ArrayRef<Size> sizes, int64_t dimension);
  mlir::Value broadcast(mlir::Value value, llvm::ArrayRef<Size> sizes,
                        llvm::ArrayRef<int64_t> dimensions);
  mlir::Value reshape(mlir::Value value, llvm::ArrayRef<Size> sizes);
  /// `count` elements of one dimension, from `start`.
  mlir::Value slice(mlir::Value value, int64_t dimension, const Size &start, int64_t count);
  mlir::Value sum(mlir::Value value, int64_t dimension);
  /// Of booleans.
  mlir::Value any(mlir::Value value, int64_t dimension);

  mlir::Value convert(mlir::Value value, mlir::Type element);

  /// Gives `region` a block, and moves the insertion point there.
  mlir::Block *enter(mlir::Region &region, mlir::TypeRange arguments);

private:
  mlir::Value shapeOperand(llvm::ArrayRef<Size> sizes);
  mlir::Value shrinkToSizes(mlir::Value value, llvm::ArrayRef<Size> sizes);

  /// Lets the many constants of one formula share a shape operand.
  llvm::SmallVector<std::pair<Sizes, mlir::Value>> shapeOperands;
};

/// `first`, `first + 1` and so on, up to but excluding `end`.
llvm::SmallVector<int64_t> dimensionRange(int64_t first, int64_t end);

} // namespace hlokit
