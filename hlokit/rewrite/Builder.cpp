#include "hlokit/rewrite/Builder.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

RankedTensorType typeOf(ArrayRef<Size> sizes, Type element) {
  return tensorOf(llvm::map_to_vector(sizes, [](const Size &size) { return size.extent; }),
                  element);
}

/// The static type that holds the largest value of these sizes, if they all have a limit.
RankedTensorType largestTypeOf(ArrayRef<Size> sizes, Type element) {
  auto limits = llvm::map_to_vector(sizes, [](const Size &size) { return size.extent.limit(); });
  return llvm::is_contained(limits, kDynamic) ? nullptr : RankedTensorType::get(limits, element);
}

bool isSame(const Size &a, const Size &b) {
  return a.extent.size == b.extent.size && a.value == b.value;
}

template <typename Combine>
Value reduceFromZero(TensorBuilder &builder, Value value, int64_t dimension) {
  Value zero = builder.zeros(getElementTypeOrSelf(value), {});
  auto reduce = builder.emit<ReduceOp>(ValueRange{value}, ValueRange{zero},
                                       builder.getDenseI64ArrayAttr({dimension}));
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.enter(reduce.getBody(), {zero.getType(), zero.getType()});
  builder.emit<ReturnOp>(
      builder.emit<Combine>(body->getArgument(0), body->getArgument(1))->getResults());
  return reduce.getResult(0);
}

} // namespace

SmallVector<int64_t> dimensionRange(int64_t first, int64_t end) {
  return llvm::to_vector(llvm::seq(first, end));
}

Sizes TensorBuilder::sizesOf(Value value) {
  Sizes sizes;
  for (auto [dimension, extent] : llvm::enumerate(extentsOf(value)))
    sizes.emplace_back(extent,
                       extent.isStatic() ? Value() : emit<GetDimensionSizeOp>(value, dimension));
  return sizes;
}

Value TensorBuilder::scalar(const Size &size) {
  return size.value ? size.value : emit<ConstantOp>(getI32IntegerAttr(size.extent.size));
}

Value TensorBuilder::shapeOperand(ArrayRef<Size> sizes) {
  for (auto &[known, operand] : shapeOperands)
    if (operand.getParentBlock() == getInsertionBlock() && llvm::equal(known, sizes, isSame))
      return operand;
  auto parts = llvm::map_to_vector(sizes, [&](const Size &s) { return reshape(scalar(s), {1}); });
  Value operand = parts.size() == 1 ? parts[0] : emit<ConcatenateOp>(parts, 0);
  shapeOperands.emplace_back(sizes, operand);
  return operand;
}

// Back ends that take bounded sizes take no shape operands.
Value TensorBuilder::shrinkToSizes(Value value, ArrayRef<Size> sizes) {
  for (auto [dimension, size] : llvm::enumerate(sizes))
    if (size.value)
      value = emit<SetDimensionSizeOp>(value, size.value, dimension);
  return value;
}

Value TensorBuilder::splat(Attribute element, ArrayRef<Size> sizes) {
  Type type = cast<TypedAttr>(element).getType();
  auto single = dyn_cast<DenseElementsAttr>(element);
  if (!single)
    single = DenseElementsAttr::get(RankedTensorType::get({}, type), element);
  if (RankedTensorType largest = largestTypeOf(sizes, single.getElementType()))
    return shrinkToSizes(emit<ConstantOp>(Attribute(single.resizeSplat(largest))), sizes);
  return broadcast(emit<ConstantOp>(Attribute(single)), sizes, {});
}

Value TensorBuilder::zeros(Type element, ArrayRef<Size> sizes) {
  auto type = RankedTensorType::get({}, element);
  SmallVector<char> bytes(llvm::divideCeil(elementBits(element), 8), 0);
  return splat(DenseElementsAttr::getFromRawBuffer(type, bytes), sizes);
}

Value TensorBuilder::iota(Type element, ArrayRef<Size> sizes, int64_t dimension) {
  if (RankedTensorType largest = largestTypeOf(sizes, element))
    return shrinkToSizes(emit<IotaOp>(largest, dimension), sizes);
  return emit<DynamicIotaOp>(typeOf(sizes, element), shapeOperand(sizes), dimension);
}

Value TensorBuilder::broadcast(Value value, ArrayRef<Size> sizes, ArrayRef<int64_t> dimensions) {
  RankedTensorType type = typeOf(sizes, getElementTypeOrSelf(value));
  if (!type.hasStaticShape() || !tensorType(value).hasStaticShape())
    return emit<DynamicBroadcastInDimOp>(type, value, shapeOperand(sizes),
                                         getDenseI64ArrayAttr(dimensions), nullptr, nullptr);
  if (type == value.getType() && llvm::is_sorted(dimensions))
    return value;
  return emit<BroadcastInDimOp>(type, value, getDenseI64ArrayAttr(dimensions));
}

Value TensorBuilder::reshape(Value value, ArrayRef<Size> sizes) {
  RankedTensorType type = typeOf(sizes, getElementTypeOrSelf(value));
  if (type.hasStaticShape())
    return emit<ReshapeOp>(type, value);
  return emit<DynamicReshapeOp>(type, value, shapeOperand(sizes));
}

Value TensorBuilder::slice(Value value, int64_t dimension, const Size &start, int64_t count) {
  Sizes sizes = sizesOf(value);
  sizes[dimension] = count;
  Sizes starts(sizes.size(), 0);
  starts[dimension] = start;
  RankedTensorType type = typeOf(sizes, getElementTypeOrSelf(value));
  if (!type.hasStaticShape()) {
    Value first = shapeOperand(starts);
    Value limits = emit<AddOp>(first, shapeOperand(sizes));
    return emit<RealDynamicSliceOp>(type, value, first, limits,
                                    shapeOperand(Sizes(sizes.size(), 1)));
  }
  if (start.value)
    return emit<DynamicSliceOp>(
        value, llvm::map_to_vector(starts, [&](const Size &size) { return scalar(size); }),
        getDenseI64ArrayAttr(type.getShape()));
  SmallVector<int64_t> first(sizes.size(), 0), limits(type.getShape()), strides(sizes.size(), 1);
  first[dimension] = start.extent.size;
  limits[dimension] += start.extent.size;
  return emit<SliceOp>(type, value, first, limits, strides);
}

Value TensorBuilder::sum(Value value, int64_t dimension) {
  return reduceFromZero<AddOp>(*this, value, dimension);
}

Value TensorBuilder::any(Value value, int64_t dimension) {
  return reduceFromZero<OrOp>(*this, value, dimension);
}

Value TensorBuilder::convert(Value value, Type element) {
  return getElementTypeOrSelf(value) == element ? value : emit<ConvertOp>(value, element);
}

Block *TensorBuilder::enter(Region &region, TypeRange arguments) {
  return createBlock(&region, {}, arguments, SmallVector<Location>(arguments.size(), getLoc()));
}

} // namespace hlokit
