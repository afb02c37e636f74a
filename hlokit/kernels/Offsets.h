#pragma once

#include "hlokit/kernels/View.h"

namespace hlokit {

/// Writes how far `count` indices of a shape, from row-major position `first` on, lie from its
/// first element.
void listOffsets(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t first,
                 int64_t count, int64_t *offsets);

/// The same for one position.
int64_t offsetAt(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t position);

/// Copies the slice that lies at each offset from `slice` to dense memory, one after the other.
void gatherSlices(const View &slice, llvm::ArrayRef<int64_t> offsets, std::byte *to);

} // namespace hlokit
