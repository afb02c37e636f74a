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

/// Copies the elements of 4 bytes from a dense vector, at indices that are clamped to it.
void pickElements(const View &from, llvm::ArrayRef<int32_t> indices, std::byte *to);

/// What becomes of an index that is out of range: the nearest in range, or an offset that is
/// negative for good.
enum class Outside { Clamps, Drops };

/// Adds `starts`, a vector of I32 or I64 whose range is 0 to `last`, times `stride` to `offsets`.
void addStarts(const View &starts, int64_t last, int64_t stride, Outside outside, int64_t *offsets);

} // namespace hlokit
