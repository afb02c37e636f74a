#pragma once

#include "hlokit/kernels/ElementType.h"
#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace hlokit {

/// Working memory of one thread that only grows, aligned to 64 bytes.
class Scratch {
public:
  /// Growing it loses its contents.
  std::byte *reserve(int64_t bytes);

private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines;
};

/// Distances in bytes.
using ByteOffsets = llvm::ArrayRef<int64_t>;

/// Memory for a list of offsets that only grows. Each list takes the place of the one before.
class OffsetTable {
public:
  /// Those of `count` indices of a shape, from row-major position `first` on.
  ByteOffsets list(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t first,
                   int64_t count);
  /// 0, `stride`, 2 `stride` and so on.
  ByteOffsets even(int64_t count, int64_t stride) { return list(count, stride, 0, count); }

private:
  std::vector<int64_t> offsets;
  /// How many of them are known to be evenly spaced, so that a loop need not list them anew.
  int64_t evenCount = 0;
};

bool areSpacedBy(ByteOffsets offsets, int64_t stride);

/// A matrix whose element (i, j) lies `rows[i] + columns[j]` from `bytes`. That describes any
/// transposition of a tensor, and the patches of a convolution, without a copy.
struct ScatteredMatrix {
  ElementType type;
  std::byte *bytes;
  ByteOffsets rows;
  ByteOffsets columns;
};

/// Copies between matrices of one shape and real type that do not overlap, on this thread.
void copyScattered(const ScatteredMatrix &from, const ScatteredMatrix &to);

/// Copies a real matrix to dense panels of [height, panelWidth] elements of `type`, each of which
/// holds the next `panelWidth` columns. Zeros fill what is left of the panels.
void pack(const ScatteredMatrix &from, int64_t height, int64_t panelWidth, ElementType type,
          std::byte *to);

} // namespace hlokit
