#pragma once

#include "llvm/ADT/StringRef.h"

namespace hlokit::catalogue {

constexpr llvm::StringLiteral kSamplings[] = {"origin", "half_pixel", "align_corners"};

/// Where element `at` of `size` lies among the `old` elements of a resize's operand, before it is
/// held to their range. It is a fraction of integers, so that a tie is exact.
template <typename Integer>
std::pair<Integer, int64_t> sourceOfSample(llvm::StringRef sampling, Integer at, Integer old,
                                           int64_t size) {
  if (sampling == "origin")
    return {at * old, size};
  if (sampling == "half_pixel")
    return {(at * 2 + 1) * old - size, 2 * size};
  return {at * (old - 1), std::max<int64_t>(size - 1, 1)};
}

} // namespace hlokit::catalogue
