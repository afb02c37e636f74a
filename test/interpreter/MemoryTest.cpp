#include "hlokit/interpreter/plan/Memory.h"

#include <algorithm>
#include <array>
#include <gtest/gtest.h>
#include <random>
#include <span>
#include <utility>

using namespace hlokit;

namespace {

constexpr int64_t megabyte = 1 << 20;

TEST(BufferPool, SplitsAFreedBufferAndJoinsItAgain) {
  BufferPool pool;
  auto *whole = static_cast<std::byte *>(pool.take(4 * megabyte));
  pool.giveBack(whole, 4 * megabyte);
  void *first = pool.take(megabyte), *second = pool.take(2 * megabyte);
  EXPECT_EQ(first, whole);
  EXPECT_EQ(second, whole + megabyte);
  pool.giveBack(first, megabyte);
  pool.giveBack(second, 2 * megabyte);
  EXPECT_EQ(pool.take(4 * megabyte), whole);
  pool.giveBack(whole, 4 * megabyte);
}

void takeAndGiveBackAtRandom(unsigned seed) {
  std::mt19937 random(seed);
  BufferPool pool;
  std::array<std::span<uint8_t>, 12> slots;
  auto release = [&](size_t slot) {
    std::span<uint8_t> buffer = std::exchange(slots[slot], {});
    EXPECT_EQ(size_t(std::ranges::count(buffer, slot)), buffer.size());
    if (!buffer.empty())
      pool.giveBack(buffer.data(), buffer.size());
  };
  for (int round = 0; round < 1000; ++round) {
    size_t slot = random() % slots.size(), bytes = 65536 + random() % 300000;
    release(slot);
    slots[slot] = {static_cast<uint8_t *>(pool.take(bytes)), bytes};
    std::ranges::fill(slots[slot], slot);
  }
  for (size_t slot = 0; slot < slots.size(); ++slot)
    release(slot);
}

TEST(BufferPool, BuffersInUseKeepTheirContents) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    takeAndGiveBackAtRandom(seed);
  }
}

} // namespace
