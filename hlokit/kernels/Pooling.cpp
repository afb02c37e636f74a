#include "hlokit/kernels/Pooling.h"

#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Parallel.h"

#include <cstring>

namespace hlokit {
namespace {

constexpr int64_t tileBytes = 4096;

/// For a few large windows, vectors run within each and not across them.
void reduceEachWindow(Reducer reducer, const View &windows, std::byte *initial, const View &out,
                      llvm::function_ref<void()> checkCancelled) {
  View all = collapse(windows);
  int64_t width = byteWidth(out.type), tile = tileBytes / width, taps = all.size() / out.size();
  parallelFor(out.size(), 1 + 32768 / taps, [&](int64_t begin, int64_t end) {
    alignas(64) std::byte values[tileBytes];
    for (int64_t i = begin; i < end; ++i) {
      Bits128 sum = {};
      std::memcpy(&sum, initial, width);
      for (int64_t tap = 0; tap < taps; tap += tile) {
        checkCancelled();
        int64_t count = std::min(tile, taps - tap);
        readElements(all, i * taps + tap, count, values);
        reduce(reducer, out.type, values, 1, count, 1, &sum, out.bytes + i * width);
        std::memcpy(&sum, out.bytes + i * width, width);
      }
    }
  });
}

} // namespace

void reduceWindows(Reducer reducer, const View &windows, std::byte *initial, const View &out,
                   llvm::function_ref<void()> checkCancelled) {
  Loop loop = reducerLoop(reducer, out.type);
  llvm::ArrayRef<int64_t> shape = windows.shape, strides = windows.strides;
  int64_t width = byteWidth(out.type), tile = tileBytes / width;
  int64_t taps = product(shape.drop_front(out.rank()));
  if (taps >= 256 && out.size() > 0 && out.size() < 64)
    return reduceEachWindow(reducer, windows, initial, out, checkCancelled);
  View corners =
      collapse({out.type, windows.bytes, out.shape, Dims(strides.take_front(out.rank()))});
  View initials = {out.type, initial, {tile}, {0}};

  parallelFor(out.size(), 64 + 32768 / (taps + 1), [&](int64_t begin, int64_t end) {
    alignas(64) std::byte sums[2][tileBytes], values[tileBytes];
    View moved = corners;
    for (; begin < end; begin += tile) {
      int64_t count = std::min(tile, end - begin);
      readElements(initials, 0, count, sums[0]);
      for (int64_t tap = 0; tap < taps; ++tap) {
        if (tap % 1024 == 0)
          checkCancelled();
        int64_t offset =
            offsetAt(shape.drop_front(out.rank()), strides.drop_front(out.rank()), tap);
        moved.bytes = corners.bytes + offset * width;
        readElements(moved, begin, count, values);
        loop(sums[1 - tap % 2], sums[tap % 2], values, nullptr, count, 0);
      }
      std::memcpy(out.bytes + begin * width, sums[taps % 2], count * width);
    }
  });
}

void reduceCumulatively(Reducer reducer, const View &from, const View &to) {
  if (from.size() == 0)
    return;
  Loop loop = reducerLoop(reducer, from.type);
  int64_t count = from.shape[1], inner = from.shape[2], rowBytes = inner * byteWidth(from.type);
  parallelFor(from.shape[0], 1 + 16384 / (count * inner), [&](int64_t begin, int64_t end) {
    if (int64_t at = begin * count * rowBytes; inner == 1)
      return runningLoop(reducer, from.type)(to.bytes + at, from.bytes + at, end - begin, count,
                                             nullptr);
    for (int64_t outer = begin; outer < end; ++outer) {
      int64_t at = outer * count * rowBytes;
      std::memcpy(to.bytes + at, from.bytes + at, rowBytes);
      for (int64_t i = 1; i < count; ++i, at += rowBytes)
        loop(to.bytes + at + rowBytes, to.bytes + at, from.bytes + at + rowBytes, nullptr, inner,
             0);
    }
  });
}

} // namespace hlokit
