#pragma once

#include "hlokit/kernels/Reducer.h"
#include "llvm/ADT/STLFunctionalExtras.h"

// Reductions over sliding windows, on compute types.

namespace hlokit {

/// Reduces the dimensions of `windows` that come after those of the dense `out`, starting from the
/// one element at `initial`.
void reduceWindows(Reducer reducer, const View &windows, std::byte *initial, const View &out,
                   llvm::function_ref<void()> checkCancelled);

/// Makes each element of dense [outer, count, inner] the reduction of those up to it in the middle
/// dimension.
void reduceCumulatively(Reducer reducer, const View &from, const View &to);

} // namespace hlokit
