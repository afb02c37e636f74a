#pragma once

#include "hlokit/kernels/ElementType.h"

namespace hlokit {

/// The innermost loops of a contraction, for one compute type on this processor.
struct Products {
  /// The largest product that `multiplyTile` computes.
  int64_t tileRows;
  int64_t tileColumns;

  /// Stores or adds the product of `lhs`, packed as [depth, tileRows], and `rhs`, packed as
  /// [depth, tileColumns] and aligned to 64 bytes. It may read `overread` bytes past each.
  void (*multiplyTile)(int64_t rows, int64_t columns, int64_t depth, const void *lhs,
                       const void *rhs, bool accumulate, void *out, int64_t outRowStride);
  static constexpr int64_t overread = 512;

  /// `*out += a[i] * b[i]` for each i.
  void (*addDot)(void *out, const void *a, const void *b, int64_t count);
  /// `out[i] += a[i] * b[i]`.
  void (*addProducts)(void *out, const void *a, const void *b, int64_t count);
  /// `out[i] += *a * b[i]`.
  void (*addScaled)(void *out, const void *a, const void *b, int64_t count);
};

/// For any compute type but Bool.
Products productsOf(ElementType type);

} // namespace hlokit
