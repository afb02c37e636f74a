#include "hlokit/kernels/Lookahead.h"

namespace hlokit {
namespace {

constexpr int64_t lineBytes = 64, bytesPerFetch = 16 * lineBytes;

} // namespace

Lookahead *&Lookahead::current() {
  thread_local Lookahead *current = nullptr;
  return current;
}

void Lookahead::startRound() {
  workPerFetch = bytes ? work * bytesPerFetch / bytes : 0;
  nextFetch = workPerFetch ? workPerFetch : INT64_MAX;
  ranges.clear();
  nextRange = bytes = work = 0;
}

void Lookahead::expect(const std::byte *first, int64_t count) {
  ranges.emplace_back(first, first + count);
  bytes += (count + bytesPerFetch - 1) / bytesPerFetch * bytesPerFetch;
}

void Lookahead::fetch() {
  for (; nextFetch <= work && nextRange < ranges.size(); nextFetch += workPerFetch) {
    auto &[first, end] = ranges[nextRange];
    const std::byte *at = first;
    int64_t count = std::min(bytesPerFetch, end - at);
    for (int64_t line = 0; line < count; line += lineBytes)
      __builtin_prefetch(at + line);
    first += count;
    nextRange += first == end;
  }
  if (nextRange == ranges.size())
    nextFetch = INT64_MAX;
}

} // namespace hlokit
