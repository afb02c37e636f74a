#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/raising/structural/Writer.h"

namespace hlokit::raising {

/// Whole numbers that a program adds to quantized values or subtracts, in whatever type.
class ZeroPoint {
public:
  /// For a program that has none, or the same for all elements.
  explicit ZeroPoint(double number = 0) : least(number), most(number) {}

  /// Nothing unless `value` is known to hold whole numbers.
  static std::optional<ZeroPoint> read(const Facts &facts, mlir::Value value);

  /// Of an integer type, which must hold it, and with size 1 where it is repeated.
  mlir::Value write(Writer &writer, mlir::Type type, int64_t rank) const;

  bool isUniform() const { return least == most; }

  double least, most;

private:
  std::optional<Tensor> known;
  std::optional<Spread> spread;
};

/// `preferred` if that is an integer type with this range in it, or else the narrowest that is.
mlir::Type storageFor(mlir::Type preferred, double least, double most);

/// A factor with size 1 where it is repeated, as a plain constant if it is one number.
mlir::Value writeScale(Writer &writer, const Facts &facts, const Spread &scale, int64_t rank);

} // namespace hlokit::raising
