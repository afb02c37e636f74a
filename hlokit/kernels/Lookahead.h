#pragma once

#include "llvm/ADT/SmallVector.h"

#include <cstddef>
#include <cstdint>

namespace hlokit {

/// Fetches the memory that the next round of some work needs, bit by bit during this round.
/// Otherwise the first loop of each round waits for memory, and memory then waits for the others.
/// Rounds are taken to be alike, so the work of each sets the pace of the next.
class Lookahead {
public:
  /// Forgets what is left of the last round.
  void startRound();
  void expect(const std::byte *first, int64_t count);

  /// `amount` is in any unit of time, such as elements that a simple loop has done.
  void advance(int64_t amount) {
    work += amount;
    if (work >= nextFetch)
      fetch();
  }

  /// That of the work which this thread is in the middle of, or null.
  static Lookahead *&current();

private:
  void fetch();

  llvm::SmallVector<std::pair<const std::byte *, const std::byte *>, 8> ranges;
  size_t nextRange = 0;
  int64_t bytes = 0, work = 0, nextFetch = INT64_MAX, workPerFetch = 0;
};

} // namespace hlokit
