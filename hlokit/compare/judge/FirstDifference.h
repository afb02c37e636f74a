#pragma once

#include "hlokit/compare/Place.h"
#include "hlokit/compare/judge/Precision.h"

namespace hlokit {

struct FirstDifference {
  /// None where the other program only adds to this one.
  std::optional<Place> inFirst, inSecond;
};

/// Where two programs part, whose result `result` differs.
///
/// They need have no names or structure in common, so values are paired by what they hold. From
/// the result, it goes back through the values that the other program has no equal of, and names
/// the earliest. A rewrite that comes out the same is behind an equal value, and is never reached:
///
///   first:   a = x / sqrt(v)     b = max(a, 0)                    y = b @ w
///   second:  a = x * rsqrt(v)    b = max(a, 0)    c = min(b, 6)   y = c @ w
///
/// Going back from y ends at b, so in the second program it names the `min`, and not the `rsqrt`.
FirstDifference findFirstDifference(mlir::func::FuncOp first, llvm::ArrayRef<Tensor> firstArguments,
                                    mlir::func::FuncOp second,
                                    llvm::ArrayRef<Tensor> secondArguments, size_t result,
                                    const RunOptions &options);

} // namespace hlokit
