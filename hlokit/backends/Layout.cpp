#include "hlokit/backends/Layout.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

SmallVector<int64_t> computedList(const Computed &computed, CompositeOp op) {
  return computed.integers(op).value_or(SmallVector<int64_t>{kDynamic});
}

Extents permutedExtents(Type type, ArrayRef<int64_t> permutation) {
  Extents extents = extentsOf(cast<RankedTensorType>(type));
  if (permutation.empty())
    return extents;
  return Extents(llvm::map_range(permutation, [&](int64_t from) { return extents[from]; }));
}

} // namespace

StringRef objectionToLayout(const ProfileRule::Operand &layout, CompositeOp op, Type type) {
  if (!layout.transpose.empty() && !isTensorOf(type, Elements::Any, layout.transpose.size()))
    return "has another rank than the rule's transpose";
  if (layout.convert && !isTensorOf(type, Elements::Plain))
    return "cannot be converted";
  if (layout.clamp &&
      (!isTensorOf(type, Elements::Integer) || computedList(*layout.clamp, op).size() != 2))
    return "cannot be clamped: that takes integers, and two limits that are known";
  if (!layout.reshape)
    return {};
  SmallVector<int64_t> shape = computedList(*layout.reshape, op);
  if (!isTensorOf(type, Elements::Plain) || !cast<ShapedType>(type).hasStaticShape() ||
      llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
      checkedProduct(shape) != checkedProduct(cast<ShapedType>(type).getShape()))
    return "cannot be reshaped: that takes static shapes with as many elements";
  return {};
}

Value layOut(TensorBuilder &builder, const ProfileRule::Operand &layout, CompositeOp op,
             Value value) {
  Type element = layout.convert ? layout.convert : getElementTypeOrSelf(value);
  if (layout.clamp) {
    SmallVector<int64_t> limits = computedList(*layout.clamp, op);
    value = clampedIndices(builder, value, limits[0], limits[1]);
  }
  value = transposed(builder, builder.convert(value, element), layout.transpose);
  return layout.reshape ? reshaped(builder, value, computedList(*layout.reshape, op)) : value;
}

Type laidOutType(const ProfileRule::Operand &layout, CompositeOp op, Type type) {
  if (layout.reshape)
    return cast<ShapedType>(type).clone(computedList(*layout.reshape, op));
  if (layout.transpose.empty())
    return type;
  return tensorOf(permutedExtents(type, layout.transpose), getElementTypeOrSelf(type));
}

Value undoLayout(TensorBuilder &builder, const ProfileRule::Operand &layout, Value value,
                 Type type) {
  if (layout.reshape)
    value = reshaped(builder, value,
                     llvm::map_to_vector(permutedExtents(type, layout.transpose),
                                         [](Extent extent) { return extent.size; }));
  value = transposed(builder, value, invertPermutationVector(layout.transpose));
  return layout.convert ? builder.convert(value, getElementTypeOrSelf(type)) : value;
}

Value transposed(TensorBuilder &builder, Value value, ArrayRef<int64_t> permutation) {
  return llvm::is_sorted(permutation) ? value : builder.emit<TransposeOp>(value, permutation);
}

Value reshaped(TensorBuilder &builder, Value value, ArrayRef<int64_t> shape) {
  if (tensorType(value).getShape() == shape)
    return value;
  return builder.emit<ReshapeOp>(tensorType(value).clone(shape), value);
}

Value clampedIndices(TensorBuilder &builder, Value indices, int64_t lowest,
                     ArrayRef<int64_t> limits) {
  Type own = getElementTypeOrSelf(indices);
  bool fits = llvm::all_of(joined(lowest, limits), llvm::isInt<32>) &&
              elementBits(own) + (own.isUnsignedInteger() ? 1 : 0) <= 32;
  IntegerType element = builder.getIntegerType(fits ? 32 : 64);
  indices = builder.convert(indices, element);
  Sizes sizes = builder.sizesOf(indices);
  auto constant = [&](ArrayRef<int64_t> values) -> Value {
    auto attributes = llvm::map_to_vector(
        values, [&](int64_t value) -> Attribute { return builder.getIntegerAttr(element, value); });
    if (llvm::all_equal(values))
      return builder.splat(attributes[0], sizes);
    auto list = DenseElementsAttr::get(RankedTensorType::get(values.size(), element), attributes);
    return builder.broadcast(builder.emit<ConstantOp>(Attribute(list)), sizes, sizes.size() - 1);
  };
  Value low = constant(lowest);
  return builder.emit<ClampOp>(indices.getType(), low, indices, constant(limits));
}

} // namespace hlokit
