#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace mlir::stablehlo {

constexpr int64_t kDynamic = ShapedType::kDynamic;

/// What is known of one dimension: its size, or else an upper bound, or nothing.
struct Extent {
  Extent(int64_t size = kDynamic, int64_t bound = kDynamic) : size(size), bound(bound) {}

  bool isStatic() const { return size != kDynamic; }
  /// The largest size that it can have, or `kDynamic`.
  int64_t limit() const { return isStatic() ? size : bound; }
  /// As static or as bounded as this one, with another limit.
  Extent withLimit(int64_t limit) const {
    return isStatic() ? Extent(limit) : Extent(kDynamic, limit);
  }

  int64_t size;
  int64_t bound;
};

using Extents = SmallVector<Extent, 6>;

/// The type of a value that is known to be a ranked tensor.
inline RankedTensorType tensorType(Value value) { return cast<RankedTensorType>(value.getType()); }

Extents extentsOf(RankedTensorType type);
inline Extents extentsOf(Value value) { return extentsOf(tensorType(value)); }
RankedTensorType tensorOf(ArrayRef<Extent> extents, Type element);

SmallVector<int64_t> joined(ArrayRef<int64_t> a, ArrayRef<int64_t> b);

/// What is left without `dims`, which must be in range.
Extents withoutDimensions(ArrayRef<Extent> extents, ArrayRef<int64_t> dims);

/// Whether one size could satisfy both.
bool areCompatible(Extent a, Extent b);
bool areCompatible(ArrayRef<Extent> a, ArrayRef<Extent> b);

/// What follows if both hold. They must be compatible.
Extent mostSpecific(Extent a, Extent b);
/// What follows if one of them holds.
Extent leastSpecific(Extent a, Extent b);

/// What follows if all the ranked tensors have one shape; nothing if they cannot.
std::optional<Extents> commonExtents(TypeRange types);

/// The product of static sizes; nothing if it overflows.
std::optional<int64_t> checkedProduct(ArrayRef<int64_t> sizes);

} // namespace mlir::stablehlo
