#pragma once

#include "hlokit/kernels/View.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace hlokit {

/// `out[i...] = sum over k... of lhs[i..., k...] * rhs[i..., k...]`.
///
/// The operands have one shape, which starts with that of `out`, and a stride of zero along each
/// dimension that they do not depend on. A matrix product has that form, and so has a convolution
/// over a view whose windows overlap. They are converted piece by piece to the type of `out`, which
/// is a compute type other than Bool. Either all three are complex or none is.
struct Contraction {
  View lhs;
  View rhs;
  View out;
  /// Whether the sums are added to what `out` holds.
  bool accumulate = false;
};

/// Calls `checkCancelled` between pieces of work, on any thread; it may throw.
void contract(const Contraction &contraction, llvm::function_ref<void()> checkCancelled);

} // namespace hlokit
