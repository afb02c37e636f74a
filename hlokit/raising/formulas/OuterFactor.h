#pragma once

#include "hlokit/raising/TermWriter.h"

namespace hlokit::raising {

/// A factor that a program has mixed into an operation, and that can be applied after it instead.
/// In `(x * y) * sigmoid(x)` it is y, and the rest is `x * sigmoid(x)`.
struct OuterFactor {
  /// Applies the factor to the value of the rest.
  mlir::Value apply(TermWriter &writer, mlir::Value value, const Index &index) const;

  Term *term;
  bool divides;
  /// Stands where the whole product does, but lacks the factor.
  Term *rest;
  /// The products within the rest, which the program itself never computes.
  llvm::SmallVector<Term *, 2> newProducts = {};
};

/// Whether the op is a product or a quotient of another.
bool mayHoldOuterFactor(const Facts &facts, mlir::Operation *op);

/// Each way to take one factor out of the products and quotients that `product` is made of.
llvm::SmallVector<OuterFactor> outerFactorsOf(Formula &formula, Term *product);

} // namespace hlokit::raising
