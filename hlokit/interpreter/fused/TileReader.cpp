#include "hlokit/interpreter/fused/TileReader.h"

#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/Offsets.h"

namespace hlokit {

const void *TileReader::read(const TileSource &source, int64_t first, int64_t count,
                             bool isInOneRow, int64_t longest) {
  const std::byte *start = source.bytes;
  if (source.kind == TileSource::Strided) {
    const View &view = *source.view;
    int64_t stride = view.strides.back(), length = view.shape.back();
    if (!isInOneRow || (stride != 0 && stride != 1)) {
      // Rows that repeat, as a bias does, give the same tile again if it starts where they do.
      bool repeats = view.rank() == 2 && view.strides[0] == 0 && first % length == 0;
      if (std::exchange(repeated, repeats ? start : nullptr) != start || !repeats)
        readElements(view, first, count, tile);
      return tile;
    }
    if (first == rowEnd && row && view.rank() == 2) {
      row += view.strides[0] * source.width;
      rowEnd += length;
    } else if (first >= rowEnd) {
      rowEnd = first - first % length + length;
      row = start + offsetAt(view.shape, view.strides, rowEnd - length) * source.width;
    }
    start = row + (first - rowEnd + length) * stride * source.width;
    if (stride == 1)
      return start;
  }
  if (source.isScalar)
    return start;
  if (std::exchange(repeated, start) != start)
    fillLoop(source.type)(tile, start, nullptr, nullptr, longest, 0);
  return tile;
}

} // namespace hlokit
