#include "hlokit/kernels/Offsets.h"

#include "hlokit/kernels/Loop.h"
#include "hlokit/kernels/Parallel.h"

#include <cstring>

namespace hlokit {
namespace {

template <typename T, bool isDense>
void addStartsOf(int64_t *__restrict offsets, int64_t count, const T *__restrict starts,
                 int64_t step, int64_t last, int64_t stride, bool drops) {
  T most = std::min<int64_t>(last, std::numeric_limits<T>::max());
  for (int64_t i = 0; i < count; ++i) {
    T start = starts[isDense ? i : i * step], inside = start < 0 ? 0 : start > most ? most : start;
    int64_t offset = offsets[i];
    offsets[i] = drops && (start != inside || offset < 0) ? -1 : offset + inside * stride;
  }
}

void countFrom(int64_t *offsets, int64_t count, int64_t offset, int64_t stride) {
  for (int64_t i = 0; i < count; ++i, offset += stride)
    offsets[i] = offset;
}

void pickWords(uint32_t *__restrict to, const uint32_t *__restrict from, int32_t last,
               const int32_t *__restrict indices, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    to[i] = from[std::min(std::max(indices[i], 0), last)];
}

} // namespace

int64_t offsetAt(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t position) {
  int64_t offset = 0;
  for (size_t d = shape.size(); d-- > 0 && position > 0; position /= shape[d])
    offset += position % shape[d] * strides[d];
  return offset;
}

void listOffsets(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t first,
                 int64_t count, int64_t *offsets) {
  if (count == 0)
    return;
  if (shape.empty()) {
    *offsets = 0;
    return;
  }
  int64_t length = shape.back(), stride = strides.back();
  for (int64_t row = first / length, column = first % length; count > 0; ++row, column = 0) {
    int64_t base = offsetAt(shape.drop_back(), strides.drop_back(), row);
    int64_t run = std::min(length - column, count);
    (run < 64 ? countFrom : vectorized<countFrom>())(offsets, run, base + column * stride, stride);
    offsets += run;
    count -= run;
  }
}

void addStarts(const View &starts, int64_t last, int64_t stride, Outside outside,
               int64_t *offsets) {
  auto addAs = [&]<typename T>(T) {
    auto add = starts.isDense() ? vectorized<addStartsOf<T, true>>() : addStartsOf<T, false>;
    add(offsets, starts.shape[0], starts.data<T>(), starts.strides[0], last, stride,
        outside == Outside::Drops);
  };
  starts.type == ElementType::I32 ? addAs(int32_t()) : addAs(int64_t());
}

void pickElements(const View &from, llvm::ArrayRef<int32_t> indices, std::byte *to) {
  vectorized<pickWords>()(reinterpret_cast<uint32_t *>(to), from.data<uint32_t>(),
                          std::min<int64_t>(from.shape[0] - 1, INT32_MAX), indices.data(),
                          indices.size());
}

void gatherSlices(const View &slice, llvm::ArrayRef<int64_t> offsets, std::byte *to) {
  int64_t size = slice.size(), width = byteWidth(slice.type), bytes = size * width;
  if (size == 0)
    return;
  parallelFor(offsets.size(), 1 + 65536 / (bytes + 16), [&](int64_t begin, int64_t end) {
    if (!slice.isDense()) {
      View moved = collapse(slice);
      for (int64_t i = begin; i < end; ++i) {
        moved.bytes = slice.bytes + offsets[i] * width;
        readElements(moved, 0, size, to + i * bytes);
      }
      return;
    }
    auto copyEach = [&](int64_t length, int64_t step) __attribute__((always_inline)) {
      // Copies, since for all the compiler knows a store could change the originals.
      const std::byte *from = slice.bytes;
      std::byte *next = to + begin * length;
#pragma GCC unroll 4
      for (int64_t offset : offsets.slice(begin, end - begin)) {
        std::memcpy(next, from + offset * step, length);
        next += length;
      }
    };
    // A length that the compiler knows makes the copy one move.
    if (bytes == 4 && width == 4)
      copyEach(4, 4);
    else if (bytes == 4)
      copyEach(4, width);
    else if (bytes == 8)
      copyEach(8, width);
    else
      copyEach(bytes, width);
  });
}

} // namespace hlokit
