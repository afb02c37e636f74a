#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>

namespace hlokit {

/// The cores that this process may use, or the value of HLOKIT_THREADS.
int threadCount();

/// Calls `work(begin, end)` on ranges that cover [0, count), of at least `grain` items each apart
/// from the last. An exception in `work` is thrown again here. When the pool is busy, as in a
/// nested call, the calling thread does it all.
void parallelFor(int64_t count, int64_t grain, llvm::function_ref<void(int64_t, int64_t)> work);

} // namespace hlokit
