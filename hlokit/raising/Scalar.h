#pragma once

#include "hlokit/ir/Ops.h"

// What ops mean over the real numbers. The interpreter says what they give after rounding, which in
// bf16 would hide the difference between an operation and its near misses.

namespace hlokit::raising {

// clang-format off
enum class Kind {
  /// Anything that raising does not look into.
  Opaque,
  Constant,
  // Pointwise.
  Convert, Add, Subtract, Multiply, Divide, Negate, Power, Square, Sqrt, Rsqrt,
  Exp, Expm1, Log, Log1p, Logistic, Tanh, Erf, Erfc,
  Abs, Sign, Maximum, Minimum, Clamp, Compare, Select, IsFinite, Not, And, Or,
  // Reductions.
  Sum, Largest, Smallest,
  Dot,
};
// clang-format on

inline bool isPointwise(Kind kind) { return kind >= Kind::Convert && kind < Kind::Sum; }
inline bool isReduction(Kind kind) { return kind >= Kind::Sum; }

/// A tensor with no bounds and no size 0, of booleans or of floats of at least 16 bits.
bool isPlainTensor(mlir::Type type);

/// Opaque unless every operand and the result are plain tensors.
Kind kindOf(mlir::Operation *op);

/// Whether the op is a scatter of one tensor that replaces the elements it reaches.
bool isOverwrite(mlir::Operation *op);

/// A pointwise op on up to three numbers, with booleans as 0 and 1.
double apply(Kind kind, mlir::Operation *op, double a, double b, double c);

/// The one number that all elements of `value` are, if that follows from constants alone.
std::optional<double> constantOf(mlir::Value value);

} // namespace hlokit::raising
