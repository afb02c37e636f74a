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
  // Pointwise: plain arithmetic, curves, and corners.
  Convert, Add, Subtract, Multiply, Divide, Negate, Square, Fma,
  Power, Sqrt, Rsqrt, Exp, Exp2, Expm1, Log, Log2, Log1p, Logistic, Tanh, Erf, Erfc,
  Floor, Abs, Sign, Maximum, Minimum, Clamp, Compare, Select, IsFinite, Not, And, Or,
  // A boolean as the float 0 or 1.
  Indicator,
  // Reductions. `Standardize` is the first result of a `batch_norm_training`.
  Sum, Largest, Smallest, Standardize,
  Dot,
};
// clang-format on

inline bool isPointwise(Kind kind) { return kind >= Kind::Convert && kind < Kind::Sum; }
inline bool isCorner(Kind kind) { return kind >= Kind::Floor && kind < Kind::Sum; }
inline bool isReduction(Kind kind) { return kind >= Kind::Sum; }

/// A tensor with no bounds and no size 0, of booleans or of floats of at least 16 bits.
bool isPlainTensor(mlir::Type type);

/// For elements of any type.
Kind pointwiseKind(mlir::Operation *op);

/// Opaque unless every operand and the result are plain tensors.
Kind kindOf(mlir::Operation *op);

/// Whether the op is a scatter of one tensor that replaces the elements it reaches.
bool isOverwrite(mlir::Operation *op);

/// A pointwise op on up to three numbers, with booleans as 0 and 1.
double apply(Kind kind, mlir::stablehlo::ComparisonDirection direction, double a, double b,
             double c);
double apply(Kind kind, mlir::Operation *op, double a, double b, double c);

/// The number of a splat, if a double holds it.
std::optional<double> numberIn(mlir::Attribute elements);

/// The largest finite number of a float type.
double largestOf(mlir::Type type);

/// The number as an element of a float or an integer type.
mlir::TypedAttr elementOf(mlir::Type type, double number);

/// The number of a splat constant, also behind layout ops. `Facts` knows computed ones too.
std::optional<double> constantOf(mlir::Value value);

} // namespace hlokit::raising
