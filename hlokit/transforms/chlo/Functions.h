#pragma once

#include "hlokit/rewrite/Expression.h"

// The elementwise CHLO ops as formulas. Every branch is computed and one is selected, so a branch
// may overflow outside its own range.

namespace hlokit::lowering {

using namespace expr;

// On f32, f64 and complex numbers.
Expr asin(Expr x);
Expr acos(Expr x);
Expr atan(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr square(Expr x);
Expr conj(Expr x);

/// With `a = (|z + 1| + |z - 1|) / 2`, the complex number of `sqrt(a^2 - real(z)^2)` and
/// `acosh(a)`.
Expr asinAcosKernel(Expr z);

// On f32 and f64.
Expr erf(Expr x);
Expr erfc(Expr x);
Expr erfInv(Expr x);
Expr besselI1e(Expr x);
Expr lgamma(Expr x);
Expr digamma(Expr x);
Expr zeta(Expr s, Expr q);
Expr polygamma(Expr n, Expr x);

/// On floats of any width.
Expr nextAfter(Expr x, Expr y);
/// On integers.
Expr multiplyHigh(Expr a, Expr b);

} // namespace hlokit::lowering
