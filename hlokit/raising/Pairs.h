#pragma once

#include "hlokit/raising/Formula.h"

namespace hlokit::raising {

/// The elements that a slice takes.
struct Window {
  llvm::SmallVector<int64_t> starts, limits, strides;
};

/// The tensor that two slices are the halves of.
struct Pairs {
  /// It is this window of `source`, and has the index of `source`.
  Placed source;
  Window window;
  /// If the window is all of `source`, that, before any widening converts.
  Term *whole = nullptr;
};

/// Whether the op may take a window of its first operand. JAX writes a strided slice as a gather.
bool isSlicing(mlir::Operation *op);

/// Finds the tensor of which `a` and `b` are neighbouring runs, or the even and the odd elements.
/// `half` is the axis of size 2 that is 0 in `a` and 1 in `b`. The caller must show that they span
/// its dimensions of dynamic size.
std::optional<Pairs> findPairs(Formula &formula, Term *a, Term *b, Axis half);

/// The even and the odd elements of the last dimension, if this scatter and the one before it write
/// them in turn; otherwise nothing.
llvm::SmallVector<mlir::Value, 2> interleavedParts(const Facts &facts,
                                                   mlir::stablehlo::ScatterOp second);

/// a and b of `complex(a, b)` or `a + 1j * b`; otherwise nothing.
llvm::SmallVector<Term *, 2> complexParts(Formula &formula, Term *number);

/// The same value, or two that are made in the same way: frameworks repeat a slice or a convert
/// rather than reuse it.
bool isSameValue(mlir::Value a, mlir::Value b, int depth = 6);

} // namespace hlokit::raising
