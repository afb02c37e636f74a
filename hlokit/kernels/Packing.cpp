#include "hlokit/kernels/Packing.h"

#include "hlokit/kernels/Cast.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace hlokit {
namespace {

using Offsets = llvm::ArrayRef<int64_t>;

/// Four rows of four elements become four columns.
template <typename T>
void transposeQuad(const T *from, const int64_t *lanes, T *to, int64_t width) {
  if constexpr (std::integral<T>) {
    using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;
    Quad rows[4];
    for (int i = 0; i < 4; ++i)
      std::memcpy(&rows[i], from + lanes[i], sizeof(Quad));
    Quad low01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
    Quad high01 = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
    Quad low23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
    Quad high23 = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
    Quad columns[4] = {__builtin_shufflevector(low01, low23, 0, 1, 4, 5),
                       __builtin_shufflevector(low01, low23, 2, 3, 6, 7),
                       __builtin_shufflevector(high01, high23, 0, 1, 4, 5),
                       __builtin_shufflevector(high01, high23, 2, 3, 6, 7)};
    for (int i = 0; i < 4; ++i)
      std::memcpy(to + i * width, &columns[i], sizeof(Quad));
  } else {
    for (int step = 0; step < 4; ++step)
      for (int lane = 0; lane < 4; ++lane)
        to[step * width + lane] = from[lanes[lane] + step];
  }
}

template <typename T>
void packQuad(const T *from, Offsets quad, Offsets steps, T *to, int64_t width) {
  const int64_t lanes[4] = {quad[0], quad[1], quad[2], quad[3]};
  int64_t depth = steps.size();
  if (isContiguous(lanes)) {
    for (int64_t k = 0; k < depth; ++k)
      std::memcpy(to + k * width, from + lanes[0] + steps[k], 4 * sizeof(T));
    return;
  }
  for (int64_t k = 0; k < depth;) {
    int64_t step = steps[k];
    if (k + 4 <= depth && steps[k + 3] == step + 3 && steps[k + 2] == step + 2 &&
        steps[k + 1] == step + 1) {
      transposeQuad(from + step, lanes, to + k * width, width);
      k += 4;
    } else {
      for (int lane = 0; lane < 4; ++lane)
        to[k * width + lane] = from[lanes[lane] + step];
      ++k;
    }
  }
}

template <typename T>
void packPanel(const T *from, Offsets lanes, Offsets steps, T *to, int64_t width) {
  int64_t count = lanes.size();
  if (count < width)
    std::memset(to, 0, steps.size() * width * sizeof(T));
  if (count < 4) {
    for (size_t k = 0; k < steps.size(); ++k)
      for (int64_t lane = 0; lane < count; ++lane)
        to[k * width + lane] = from[lanes[lane] + steps[k]];
    return;
  }
  for (int64_t lane = 0; lane < count; lane += 4) {
    int64_t first = std::min(lane, count - 4); // The last four may overlap those before.
    packQuad(from, lanes.slice(first, 4), steps, to + first, width);
  }
}

/// Reads whole rows, so that memory is walked in order however far apart they are.
template <typename T>
void packRows(const T *from, Offsets steps, int64_t panels, T *to, int64_t width) {
  constexpr int64_t rowsAhead = 4;
  int64_t depth = steps.size();
  for (int64_t k = 0; k < depth; ++k) {
    const T *row = from + steps[k], *later = from + steps[std::min(k + rowsAhead, depth - 1)];
    for (int64_t panel = 0; panel < panels; ++panel)
      for (int64_t lane = 0; lane < width; lane += 8) {
        __builtin_prefetch(later + panel * width + lane);
        std::memcpy(to + (panel * depth + k) * width + lane, row + panel * width + lane,
                    8 * sizeof(T));
      }
  }
}

template <typename T>
void packAs(const ScatteredMatrix &matrix, int64_t width, std::byte *bytes) {
  auto *from = reinterpret_cast<const T *>(matrix.bytes);
  auto *to = reinterpret_cast<T *>(bytes);
  int64_t count = matrix.lanes.size(), depth = matrix.steps.size(), first = 0;
  if (width % 8 == 0 && isContiguous(matrix.lanes)) {
    packRows(from + matrix.lanes[0], matrix.steps, count / width, to, width);
    first = count / width * width;
  }
  for (; first < count; first += width)
    packPanel(from, matrix.lanes.slice(first).take_front(width), matrix.steps, to + first * depth,
              width);
}

void packStored(const ScatteredMatrix &from, int64_t width, std::byte *to) {
  withBitsOf(from.type, [&]<typename T>(T) { packAs<T>(from, width, to); });
}

} // namespace

std::byte *Scratch::reserve(int64_t bytes) {
  size_t count = bytes / sizeof(Line) + 1;
  if (lines.size() < count)
    lines = std::vector<Line>(count);
  return lines.front().bytes;
}

bool isContiguous(Offsets offsets) {
  for (size_t i = 1; i < offsets.size(); ++i)
    if (offsets[i] != offsets[i - 1] + 1)
      return false;
  return true;
}

void pack(const ScatteredMatrix &from, int64_t panelWidth, ElementType type, std::byte *to) {
  if (from.type == type)
    return packStored(from, panelWidth, to);
  thread_local Scratch scratch;
  int64_t count = llvm::alignTo(from.lanes.size(), panelWidth) * from.steps.size();
  std::byte *stored = scratch.reserve(count * byteWidth(from.type));
  packStored(from, panelWidth, stored);
  cast(from.type, stored, type, to, count);
}

} // namespace hlokit
