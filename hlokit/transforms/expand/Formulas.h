#pragma once

#include "hlokit/rewrite/Expansion.h"
#include "hlokit/rewrite/Expression.h"

// Elementwise ops in terms of older or simpler ones.

namespace hlokit::expanding {

using namespace expr;

// On f32, f64 and complex numbers of them.
Expr tangent(Expr x);
Expr twoToThe(Expr x);
Expr logBaseTwo(Expr x);

// On complex numbers of f32 or f64, with real ops alone.
Expr complexExp(Expr z);
Expr complexLog(Expr z);
Expr complexLog1p(Expr z);
Expr complexSqrt(Expr z);

/// A number as its rounded value and what that leaves out.
struct TwoParts {
  Expr high, low;
};

// On f32 and f64. They are exact while nothing overflows or underflows.
TwoParts exactSum(Expr a, Expr b);
TwoParts exactProduct(Expr a, Expr b);

/// On floats of any width. The result is wider for those below 32 bits, and is still to be rounded.
Expr fusedMultiplyAdd(Expr a, Expr b, Expr c);

/// In f32, or complex numbers of it, if it is narrower.
Expr atLeastSingle(Expr x);

/// Whether an op leaves its accuracy to the back end. No formula can make good a stated one.
bool hasDefaultAccuracy(mlir::Operation *op);

/// An `Expansion::emit` for an op of one operand, which may be narrow or quantized.
template <Expr (*formula)(Expr)>
Replacements emitFormula(TensorBuilder &builder, mlir::Operation *op) {
  mlir::Value operand = dequantized(builder, op->getOperand(0));
  ExprScope scope(builder, builder.sizesOf(operand));
  Expr x(scope, operand);
  return {formula(atLeastSingle(x)).as(x.element()).value};
}

} // namespace hlokit::expanding
