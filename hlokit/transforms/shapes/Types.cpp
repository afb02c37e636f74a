#include "hlokit/transforms/shapes/Types.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::shapes {
namespace {

bool isSame(Extent a, Extent b) { return a.size == b.size && a.bound == b.bound; }

Type combine(Type a, Type b, Extent (*rule)(Extent, Extent)) {
  if (a == b)
    return a;
  if (auto left = dyn_cast<TupleType>(a), right = dyn_cast<TupleType>(b);
      left && right && left.size() == right.size()) {
    SmallVector<Type> elements;
    for (auto [x, y] : llvm::zip(left, right))
      elements.push_back(combine(x, y, rule));
    return TupleType::get(a.getContext(), elements);
  }
  auto left = dyn_cast<RankedTensorType>(a), right = dyn_cast<RankedTensorType>(b);
  if (!left || !right || left.getRank() != right.getRank())
    return a;
  Extents extents;
  for (auto [x, y] : llvm::zip(extentsOf(left), extentsOf(right)))
    extents.push_back(rule(x, y));
  return llvm::equal(extents, extentsOf(left), isSame) ? a
                                                       : tensorOf(extents, left.getElementType());
}

} // namespace

bool isStatic(Type type) {
  if (auto tuple = dyn_cast<TupleType>(type))
    return areStatic(tuple.getTypes());
  auto shaped = dyn_cast<ShapedType>(type);
  return !shaped || shaped.hasStaticShape();
}

bool areStatic(TypeRange types) { return llvm::all_of(types, isStatic); }

Type sharpened(Type type, Type other) {
  auto unranked = dyn_cast<UnrankedTensorType>(type);
  if (auto ranked = dyn_cast<RankedTensorType>(other); ranked && unranked)
    return tensorOf(extentsOf(ranked), unranked.getElementType());
  return combine(type, other,
                 [](Extent a, Extent b) { return areCompatible(a, b) ? mostSpecific(a, b) : a; });
}

Type covering(Type a, Type b) {
  return combine(a, b, [](Extent x, Extent y) { return isSame(x, y) ? x : Extent(); });
}

} // namespace hlokit::shapes
