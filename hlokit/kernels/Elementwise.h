#pragma once

#include "hlokit/kernels/ElementType.h"
#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/Reducer.h"

// Each function gives a loop on a compute type, or null if the operation has none for it. Loops on
// integers take the width of the stored type as their parameter.

namespace hlokit {

/// With `Reducer`, these are the elementwise operations of StableHLO.
enum class Arithmetic { Subtract, Divide, Remainder, Negate, Abs, Sign, Real, Imag, Complex };
enum class Bitwise { Not, ShiftLeft, ShiftRightArithmetic, ShiftRightLogical, Clz, Popcount };
enum class Rounding { Floor, Ceil, NearestEven, NearestAway, IsFinite };
// clang-format off
enum class Transcendental {
  Sqrt, Rsqrt, Cbrt, Exp, Exp2, Expm1, Log, Log2, Log1p, Logistic, Tanh, Sine, Cosine, Tan, Atan2,
  Power,
};
// clang-format on
enum class Comparison { Equal, NotEqual, Less, LessEqual };

Loop loopOf(Arithmetic operation, ElementType type);
Loop loopOf(Bitwise operation, ElementType type);
Loop loopOf(Rounding operation, ElementType type);
Loop loopOf(Transcendental operation, ElementType type);
Loop loopOf(Comparison operation, ElementType type);

/// A faster loop than that of `Power` for a few exponents on floats; null for the others.
Loop fixedPowerLoop(double exponent, ElementType type);

/// `a * b + c` on the compute type of the float `type`. Converting the result to `type` gives the
/// exact value, rounded once.
Loop fmaLoop(ElementType type);

/// `c ? a : b` for booleans `c`, on any stored type.
Loop selectLoop(ElementType type);

/// `out[i] = a[i]` and `out[i] = a[0]`, on any stored type.
Loop copyLoop(ElementType type);
Loop fillLoop(ElementType type);

/// From floats to signed integers of the same width that are in IEEE 754's total order.
Loop totalOrderLoop(ElementType type);

/// The same, but both zeros give one integer, and all NaNs the largest.
Loop weakOrderLoop(ElementType type);

/// Its parameter is `exponentBits << 32 | mantissaBits`.
Loop reducePrecisionLoop(ElementType type);

} // namespace hlokit
