#pragma once

#include "hlokit/kernels/ElementType.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace hlokit {

using Dims = llvm::SmallVector<int64_t, 5>;

int64_t product(llvm::ArrayRef<int64_t> sizes);
Dims rowMajorStrides(llvm::ArrayRef<int64_t> shape);

/// An array in memory that someone else owns. Strides count elements; they are zero along a
/// broadcast dimension and negative along a reversed one.
struct View {
  ElementType type = ElementType::Bool;
  std::byte *bytes = nullptr;
  Dims shape;
  Dims strides;

  int64_t rank() const { return shape.size(); }
  int64_t size() const { return product(shape); }

  /// Whether the elements lie in row-major order without gaps.
  bool isDense() const;

  /// Whether every index leads to the same element in memory.
  bool isSplat() const;

  /// Turns the order along one dimension around, and moves nothing.
  void reverse(size_t dimension);

  template <typename T>
  T *data() const {
    return reinterpret_cast<T *>(bytes);
  }
};

/// The same elements in the same order, in as few dimensions as possible but at least one.
View collapse(const View &view);

/// Copies between views of one type and shape that do not overlap, in parallel if they are large.
void copy(const View &from, const View &to);

/// Copies `count` elements to a dense buffer, from row-major position `first` on. The view has at
/// least one dimension; `collapse` it once to make this fast.
void readElements(const View &from, int64_t first, int64_t count, void *to);

} // namespace hlokit
