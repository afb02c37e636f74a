#pragma once

#include <cstdint>

namespace hlokit {

/// The random bits at `index` of the stream `key`, by the constants of SplitMix64. They are the
/// same on every machine, and can be had in any order, so on any number of threads.
inline uint64_t randomBits(uint64_t key, uint64_t index) {
  uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

} // namespace hlokit
