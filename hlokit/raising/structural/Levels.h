#pragma once

#include "hlokit/raising/structural/ZeroPoint.h"

#include <cmath>
#include <limits>

namespace hlokit::raising {

/// What a program makes of rounded numbers: `clamp(rounded + zero, low, high)`. All of it is exact,
/// so the order of its steps and their types leave no trace.
struct Levels {
  /// Takes in `op`, which uses `value`, if it is one more such step.
  bool advance(const Facts &facts, mlir::Operation *op);

  bool isBounded() const { return std::isfinite(low) && std::isfinite(high); }
  /// Whether the value is of an integer type of at most 16 bits.
  bool isPacked() const;

  mlir::Value value;
  std::optional<ZeroPoint> zero = std::nullopt;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  /// Whether an op holds the numbers to a range, and not only a type.
  bool isClipped = false;
  /// The size up to which the sum with the zero point is not rounded.
  double exactUpTo = std::numeric_limits<double>::infinity();
  llvm::SmallVector<mlir::Value> passed = {};

private:
  bool shift(const Facts &facts, mlir::Operation *op);
  bool convert(mlir::Type type);
};

/// The operand that `op` holds between constants, and those; one may be infinite.
struct Clip {
  static std::optional<Clip> read(const Facts &facts, mlir::Operation *op);

  mlir::Value operand;
  double low, high;
};

} // namespace hlokit::raising
