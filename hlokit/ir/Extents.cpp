#include "hlokit/ir/Extents.h"

#include "hlokit/ir/Attributes.h"
#include "mlir/IR/TypeRange.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::stablehlo {

Extents extentsOf(RankedTensorType type) {
  Extents extents(type.getShape().begin(), type.getShape().end());
  if (auto extensions = dyn_cast_if_present<TypeExtensionsAttr>(type.getEncoding()))
    for (auto [extent, bound] : llvm::zip(extents, extensions.getBounds()))
      extent.bound = bound;
  return extents;
}

RankedTensorType tensorOf(ArrayRef<Extent> extents, Type element) {
  SmallVector<int64_t> sizes, bounds;
  for (Extent extent : extents) {
    sizes.push_back(extent.size);
    bounds.push_back(extent.isStatic() ? kDynamic : extent.bound);
  }
  Attribute encoding;
  if (!llvm::all_of(bounds, ShapedType::isDynamic))
    encoding = TypeExtensionsAttr::get(element.getContext(), bounds);
  return RankedTensorType::get(sizes, element, encoding);
}

SmallVector<int64_t> joined(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  SmallVector<int64_t> all(a);
  all.append(b.begin(), b.end());
  return all;
}

Extents withoutDimensions(ArrayRef<Extent> extents, ArrayRef<int64_t> dims) {
  llvm::SmallBitVector dropped(extents.size());
  for (int64_t dim : dims)
    dropped.set(dim);
  Extents kept;
  for (auto [dim, extent] : llvm::enumerate(extents))
    if (!dropped[dim])
      kept.push_back(extent);
  return kept;
}

bool areCompatible(Extent a, Extent b) {
  if (a.isStatic() && b.isStatic())
    return a.size == b.size;
  if (b.isStatic())
    std::swap(a, b);
  return !a.isStatic() || b.bound == kDynamic || a.size <= b.bound;
}

bool areCompatible(ArrayRef<Extent> a, ArrayRef<Extent> b) {
  return a.size() == b.size() &&
         llvm::all_of_zip(a, b, [](Extent x, Extent y) { return areCompatible(x, y); });
}

Extent mostSpecific(Extent a, Extent b) {
  if (a.isStatic() || b.limit() == kDynamic)
    return a;
  if (b.isStatic() || a.bound == kDynamic)
    return b;
  return {kDynamic, std::min(a.bound, b.bound)};
}

Extent leastSpecific(Extent a, Extent b) {
  if (a.isStatic() && a.size == b.size)
    return a;
  if (a.limit() == kDynamic || b.limit() == kDynamic)
    return {};
  return {kDynamic, std::max(a.limit(), b.limit())};
}

std::optional<Extents> commonExtents(TypeRange types) {
  if (types.empty())
    return std::nullopt;
  Extents common = extentsOf(cast<RankedTensorType>(types.front()));
  for (Type type : types.drop_front()) {
    Extents extents = extentsOf(cast<RankedTensorType>(type));
    if (!areCompatible(common, extents))
      return std::nullopt;
    for (auto [known, extent] : llvm::zip(common, extents))
      known = mostSpecific(known, extent);
  }
  return common;
}

std::optional<int64_t> checkedProduct(ArrayRef<int64_t> sizes) {
  if (llvm::is_contained(sizes, 0))
    return 0;
  int64_t product = 1;
  for (int64_t size : sizes)
    if (llvm::MulOverflow(product, size, product))
      return std::nullopt;
  return product;
}

} // namespace mlir::stablehlo
