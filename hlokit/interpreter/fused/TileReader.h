#pragma once

#include "hlokit/kernels/View.h"

namespace hlokit {

/// An input of a fused loop, as tiles are read from it.
struct TileSource {
  enum Kind { Dense, Splat, Strided };
  Kind kind;
  ElementType type;
  int width;
  const std::byte *bytes;
  /// Collapsed, if it is strided.
  const View *view = nullptr;
  /// Whether each tile repeats one element, and the stages read just that.
  bool isScalar = false;
};

/// Gives the tiles of one input to one thread.
struct TileReader {
  /// `isInOneRow` says that the elements have one stride. No later tile is longer than `longest`.
  const void *read(const TileSource &source, int64_t first, int64_t count, bool isInOneRow,
                   int64_t longest);

  int input;
  std::byte *tile;
  /// The element or the row that fills the tile, if one does.
  const std::byte *repeated = nullptr;
  /// Where the last row that was read starts in memory, and the position that it ends at.
  const std::byte *row = nullptr;
  int64_t rowEnd = 0;
};

} // namespace hlokit
