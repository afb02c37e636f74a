#pragma once

#include "hlokit/kernels/Packing.h"

namespace hlokit::products {

constexpr int tileRows = 6, maxTileVectors = 4;
/// A single row needs this many vectors of sums, or each addition waits for the one before.
constexpr int rowVectors = 8;

/// A tile of one or two rows waits for its loads, so the last two tiles share their rows.
inline int64_t rowsOfNextTile(int64_t rowsLeft) {
  return rowsLeft <= tileRows ? rowsLeft : rowsLeft <= tileRows + 2 ? 4 : tileRows;
}

/// Up to `tileRows` rows of a product, over a whole number of vectors of columns. The operands are
/// read in words of the result's width, each of which holds `TileKernels::group` terms.
struct Tile {
  /// Word k of row i is at `lhs + lhsRows[i] + lhsSteps[k]`. Rows after the tile's are prefetched.
  const std::byte *lhs;
  ByteOffsets lhsRows, lhsSteps;
  /// Word k of each column lies side by side at `rhs + rhsSteps[k]`.
  const std::byte *rhs;
  const int64_t *rhsSteps;
  /// The same for row i of the result at `out + outRows[i]`.
  std::byte *out;
  ByteOffsets outRows;
  bool adds;
  /// If not null, a row to take from each row of the sums.
  const std::byte *excess;
};

using TileKernel = void (*)(const Tile &);

/// Kernels for tiles of 1, 2, 4 and 6 rows.
struct KernelsByRows {
  TileKernel kernels[4];

  void operator()(const Tile &tile) const {
    size_t rows = tile.outRows.size();
    kernels[rows == 1 ? 0 : (rows + 1) / 2](tile);
  }
};

/// The innermost loops of a tiled product on this processor.
struct TileKernels {
  /// What the operands are to be converted to.
  ElementType operandType;
  int64_t group;
  /// Whether the kernels add 128 to each element of lhs. What that adds to the sums is their
  /// product with a row of zeros, which is to be given as `Tile::excess`.
  bool hasExcess;
  /// The elements in a vector, and the vectors in the widest tile.
  int64_t lanes, vectors;
  /// By the number of vectors, less one.
  KernelsByRows byVectors[maxTileVectors];
};

/// For sums of a real compute type, with operands converted to it.
const TileKernels &plainTileKernels(ElementType type);

/// The quickest for operands of the given types.
const TileKernels &tileKernelsFor(ElementType lhs, ElementType rhs, ElementType type);

/// Plain kernels that read rhs in place.
struct InPlaceKernels {
  KernelsByRows widest;
  /// For one row of `rowVectors`.
  TileKernel longRow;
};

/// Those that convert rhs from `stored`, or null.
const InPlaceKernels *inPlaceTileKernels(ElementType stored, ElementType type);

/// Turns each `group` rows of narrow elements, as long as the widest tile's, into one of words.
void interleaveRows(const std::byte *from, int64_t group, int64_t wordRows, std::byte *to);

} // namespace hlokit::products
