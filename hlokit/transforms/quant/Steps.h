#pragma once

#include "hlokit/rewrite/Expansion.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

// The specification's `quantize` and `dequantize`, as ops on integers and floats.

namespace hlokit::quantizing {

/// The scales and zero points of a quantized tensor: one, or one for each index along `axis`.
struct Steps {
  explicit Steps(mlir::Type tensor);

  bool hasZeroPoints() const;
  /// The integers that the tensor holds, with their signedness.
  mlir::IntegerType storage() const;

  mlir::quant::QuantizedType type;
  llvm::SmallVector<double, 1> scales;
  llvm::SmallVector<int64_t, 1> zeroPoints;
  std::optional<int64_t> axis;
};

/// The same type with integers for quantized elements.
mlir::Type storedType(mlir::Type type);
mlir::Value storedIntegers(TensorBuilder &builder, mlir::Value quantized);

/// A constant of the shape and the element type of `like`, with `numbers` along `axis`.
template <typename Number>
mlir::Value spreadLike(TensorBuilder &builder, mlir::Value like, llvm::ArrayRef<Number> numbers,
                       std::optional<int64_t> axis);

/// The stored integers less their zero points, as `integer`.
mlir::Value stepsFromZero(TensorBuilder &builder, mlir::Value quantized, mlir::Type integer);

mlir::Value emitDequantize(TensorBuilder &builder, mlir::Value quantized);
/// From floats, to the quantized tensor `type`.
mlir::Value emitQuantize(TensorBuilder &builder, mlir::Value real, mlir::Type type);

} // namespace hlokit::quantizing
