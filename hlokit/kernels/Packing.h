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

/// A matrix whose element (lane, step) lies `lanes[lane] + steps[step]` elements from `bytes`. That
/// describes any transposition of a tensor, and the patches of a convolution, without a copy.
struct ScatteredMatrix {
  ElementType type;
  const std::byte *bytes;
  llvm::ArrayRef<int64_t> lanes;
  llvm::ArrayRef<int64_t> steps;
};

bool isContiguous(llvm::ArrayRef<int64_t> offsets);

/// Copies a matrix to panels of [steps, panelWidth] elements of `type`. Zeros fill the last.
void pack(const ScatteredMatrix &from, int64_t panelWidth, ElementType type, std::byte *to);

} // namespace hlokit
