#include "hlokit/kernels/RandomBits.h"

#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/Parallel.h"
#include "llvm/ADT/STLExtras.h"

#include <array>
#include <bit>
#include <cstring>

namespace hlokit {
namespace {

constexpr int64_t grain = 8192;

void threefryBlocks(uint64_t key, uint64_t counter, int64_t count, uint64_t *out) {
  constexpr int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  uint32_t low = key, high = key >> 32;
  const uint32_t keys[3] = {low, high, low ^ high ^ 0x1BD11BDA};
  for (int64_t i = 0; i < count; ++i) {
    uint32_t x = uint32_t(counter + i) + low, y = uint32_t((counter + i) >> 32) + high;
#pragma GCC unroll 20
    for (int round = 0; round < 20; ++round) {
      x += y;
      y = std::rotl(y, rotations[round % 8]) ^ x;
      if (round % 4 == 3) {
        int injection = round / 4 + 1;
        x += keys[injection % 3];
        y += keys[(injection + 1) % 3] + injection;
      }
    }
    out[i] = x | uint64_t(y) << 32;
  }
}

std::array<uint32_t, 4> philoxBlock(uint64_t key, __uint128_t counter) {
  auto x = std::bit_cast<std::array<uint32_t, 4>>(counter);
  uint32_t low = key, high = key >> 32;
  for (int round = 0; round < 10; ++round, low += 0x9E3779B9, high += 0xBB67AE85) {
    uint64_t first = uint64_t(x[0]) * 0xD2511F53, second = uint64_t(x[2]) * 0xCD9E8D57;
    x = {uint32_t(second >> 32) ^ x[1] ^ low, uint32_t(second), uint32_t(first >> 32) ^ x[3] ^ high,
         uint32_t(first)};
  }
  return x;
}

} // namespace

uint64_t generateThreefry(uint64_t key, uint64_t counter, const View &out) {
  auto blocks = vectorized<threefryBlocks>();
  if (out.size() == 0)
    return counter;
  if (out.type == ElementType::U64) {
    parallelFor(out.size(), grain, [&](int64_t begin, int64_t end) {
      blocks(key, counter + begin, end - begin, out.data<uint64_t>() + begin);
    });
    return counter + out.size();
  }

  // A block's two words are neighbours along the first even dimension, or else the largest.
  Dims shape = out.rank() ? out.shape : Dims{1};
  int64_t *split = llvm::find_if(shape, [](int64_t size) { return size % 2 == 0; });
  if (split == shape.end())
    split = llvm::max_element(shape);
  int64_t length = *split, pairs = (length + 1) / 2, inner = product({split + 1, shape.end()});
  int64_t count = out.size() / length * pairs;
  parallelFor(count, grain, [&](int64_t begin, int64_t end) {
    constexpr int64_t batch = 256;
    uint64_t words[batch];
    int64_t column = begin % inner, pair = begin / inner % pairs, outer = begin / inner / pairs;
    for (int64_t i = 0; i < end - begin; ++i) {
      if (i % batch == 0)
        blocks(key, counter + begin + i, std::min(batch, end - begin - i), words);
      uint32_t *to = out.data<uint32_t>() + (outer * length + 2 * pair) * inner + column;
      to[0] = words[i % batch];
      if (2 * pair + 1 < length)
        to[inner] = words[i % batch] >> 32;
      if (++column == inner) {
        column = 0;
        if (++pair == pairs) {
          pair = 0;
          ++outer;
        }
      }
    }
  });
  return counter + count;
}

__uint128_t generatePhilox(uint64_t key, __uint128_t counter, const View &out) {
  constexpr int64_t blockBytes = 16;
  int64_t bytes = out.size() * byteWidth(out.type), whole = bytes / blockBytes;
  parallelFor(whole, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      std::memcpy(out.bytes + i * blockBytes, philoxBlock(key, counter + i).data(), blockBytes);
  });
  if (bytes % blockBytes == 0)
    return counter + whole;
  std::memcpy(out.bytes + whole * blockBytes, philoxBlock(key, counter + whole).data(),
              bytes % blockBytes);
  return counter + whole + 1;
}

} // namespace hlokit
