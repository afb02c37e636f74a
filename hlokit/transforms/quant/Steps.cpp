#include "hlokit/transforms/quant/Steps.h"

#include "hlokit/ir/Quantization.h"
#include "hlokit/rewrite/Expression.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::quantizing {

Steps::Steps(Type tensor) : type(cast<quant::QuantizedType>(getElementTypeOrSelf(tensor))) {
  if (auto perAxis = perAxisElement(tensor)) {
    llvm::append_range(scales, perAxis.getScales());
    llvm::append_range(zeroPoints, perAxis.getZeroPoints());
    axis = perAxis.getQuantizedDimension();
    return;
  }
  auto perTensor = cast<quant::UniformQuantizedType>(type);
  scales = {perTensor.getScale()};
  zeroPoints = {perTensor.getZeroPoint()};
}

bool Steps::hasZeroPoints() const { return llvm::count(zeroPoints, 0) != zeroPoints.size(); }

IntegerType Steps::storage() const {
  return IntegerType::get(type.getContext(), type.getStorageTypeIntegralWidth(),
                          type.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

Type storedType(Type type) {
  if (!isTensorOf(type, Elements::Quantized))
    return type;
  return cast<RankedTensorType>(type).clone(Steps(type).storage());
}

Value storedIntegers(TensorBuilder &builder, Value quantized) {
  return builder.emit<BitcastConvertOp>(storedType(quantized.getType()), quantized);
}

template <typename Number>
Value spreadLike(TensorBuilder &builder, Value like, ArrayRef<Number> numbers,
                 std::optional<int64_t> axis) {
  Type element = getElementTypeOrSelf(like);
  auto attributeOf = [&](Number number) -> Attribute {
    if (!element.isInteger())
      return FloatAttr::get(element, static_cast<double>(number));
    return IntegerAttr::get(element, APInt(64, number).trunc(element.getIntOrFloatBitWidth()));
  };
  Sizes sizes = builder.sizesOf(like);
  if (llvm::all_equal(numbers))
    return builder.splat(attributeOf(numbers.front()), sizes);
  auto list = DenseElementsAttr::get(RankedTensorType::get(std::ssize(numbers), element),
                                     llvm::map_to_vector(numbers, attributeOf));
  return builder.broadcast(builder.emit<ConstantOp>(Attribute(list)), sizes, *axis);
}
template Value spreadLike(TensorBuilder &, Value, ArrayRef<double>, std::optional<int64_t>);
template Value spreadLike(TensorBuilder &, Value, ArrayRef<int64_t>, std::optional<int64_t>);

Value stepsFromZero(TensorBuilder &builder, Value quantized, Type integer) {
  Steps steps(quantized.getType());
  Value wide = builder.convert(storedIntegers(builder, quantized), integer);
  if (!steps.hasZeroPoints())
    return wide;
  return builder.emit<SubtractOp>(wide,
                                  spreadLike<int64_t>(builder, wide, steps.zeroPoints, steps.axis));
}

Value emitDequantize(TensorBuilder &builder, Value quantized) {
  Steps steps(quantized.getType());
  Type integer = steps.hasZeroPoints()
                     ? builder.getIntegerType(steps.storage().getWidth() < 32 ? 32 : 64)
                     : steps.storage();
  Value count =
      builder.convert(stepsFromZero(builder, quantized, integer), steps.type.getExpressedType());
  return builder.emit<MulOp>(count, spreadLike<double>(builder, count, steps.scales, steps.axis));
}

Value emitQuantize(TensorBuilder &builder, Value real, Type type) {
  using namespace expr;
  Steps steps(type);
  Type expressed = steps.type.getExpressedType();
  IntegerType storage = steps.storage();
  ExprScope scope(builder, builder.sizesOf(real));
  Expr x = Expr(scope, real).as(expressed);
  x = x / Expr(scope, spreadLike<double>(builder, x.value, steps.scales, steps.axis));
  if (steps.hasZeroPoints())
    x = x + Expr(scope, spreadLike<int64_t>(builder, x.value, steps.zeroPoints, steps.axis));
  int64_t least = steps.type.getStorageTypeMin(), most = steps.type.getStorageTypeMax();
  x = round(min(max(x, static_cast<double>(least)), static_cast<double>(most)));

  // An end of the range may round to a float that the integers cannot hold, as 2^31 - 1 does in
  // f32.
  Expr stored = x.as(storage);
  unsigned width = storage.getWidth();
  for (int64_t end : {least, most}) {
    llvm::APSInt held(width, storage.isUnsigned());
    bool isExact = false;
    APFloat rounded = FloatAttr::get(expressed, static_cast<double>(end)).getValue();
    if (rounded.convertToInteger(held, APFloat::rmTowardZero, &isExact) == APFloat::opInvalidOp)
      stored = select(x == static_cast<double>(end), stored.withBits(held), stored);
  }
  return builder.emit<BitcastConvertOp>(type, stored.value);
}

} // namespace hlokit::quantizing
