#pragma once

#include "hlokit/kernels/View.h"

// The counter-based generators of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3",
// with their outputs laid out as XLA does. Each fills dense U32 or U64 and returns the next
// counter.

namespace hlokit {

/// Threefry-2x32 with 20 rounds.
uint64_t generateThreefry(uint64_t key, uint64_t counter, const View &out);

/// Philox-4x32 with 10 rounds.
__uint128_t generatePhilox(uint64_t key, __uint128_t counter, const View &out);

} // namespace hlokit
