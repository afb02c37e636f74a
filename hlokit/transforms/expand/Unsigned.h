#pragma once

#include "hlokit/rewrite/Expression.h"

// Unsigned arithmetic on signless integers that hold the same bits. StableHLO reads those as
// signed.

namespace hlokit::expanding {

using namespace expr;

/// Turns the unsigned order into the signed one, and back.
Expr flipSignBit(Expr x);

/// Division by zero gives all ones, as in XLA.
Expr unsignedQuotient(Expr a, Expr b);
Expr unsignedPower(Expr base, Expr exponent);

/// To any element type that is not unsigned.
Expr fromUnsigned(Expr x, mlir::Type element);
/// From floats or complex numbers, to the signless `element`. Values out of range saturate.
Expr toUnsigned(Expr x, mlir::IntegerType element);

} // namespace hlokit::expanding
