// Converts between tensors and MLIR's types and attributes.

#include "hlokit/interpreter/Tensor.h"
#include "hlokit/support/Constants.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hlokit {
namespace {

using enum ElementType;

/// From F4E2M1FN to F64.
template <typename... Types>
struct FloatTypes {
  static std::optional<ElementType> find(Type type) {
    bool matches[] = {isa<Types>(type)...};
    size_t index = llvm::find(matches, true) - matches;
    return index < sizeof...(Types) ? std::optional(ElementType(int(F4E2M1FN) + index))
                                    : std::nullopt;
  }

  static Type get(ElementType type, MLIRContext *context) {
    Type (*getters[])(MLIRContext *) = {[](MLIRContext *c) -> Type { return Types::get(c); }...};
    return getters[int(type) - int(F4E2M1FN)](context);
  }
};
using Floats = FloatTypes<Float4E2M1FNType, Float6E2M3FNType, Float6E3M2FNType, Float8E3M4Type,
                          Float8E4M3Type, Float8E4M3FNType, Float8E4M3FNUZType,
                          Float8E4M3B11FNUZType, Float8E5M2Type, Float8E5M2FNUZType,
                          Float8E8M0FNUType, BFloat16Type, Float16Type, Float32Type, Float64Type>;

std::optional<ElementType> integerType(unsigned width, bool isUnsigned) {
  if (width < 2 || width > 64 || !llvm::isPowerOf2_32(width))
    return std::nullopt;
  return ElementType(int(isUnsigned ? U2 : I2) + llvm::Log2_32(width) - 1);
}

/// MLIR leaves the unused bits of a small type as the file had them, and aligns nothing for sure.
Tensor fromBytes(ElementType type, ArrayRef<int64_t> shape, ArrayRef<char> data,
                 Keeper keeper = nullptr) {
  Tensor borrowed = Tensor::borrow(type, shape, data.data(), std::move(keeper));
  int width = byteWidth(type);
  if (int64_t(data.size()) != borrowed.size() * width)
    fail("has " + Twine(data.size()) + " bytes of data for a tensor that takes " +
         Twine(borrowed.size() * width));
  if (bitWidth(type) >= 8 && reinterpret_cast<uintptr_t>(data.data()) % std::min(width, 8) == 0)
    return borrowed;
  Tensor result = Tensor::allocate(type, shape);
  copyInPassing({data.data(), data.size()}, result.data<char>());
  if (bitWidth(type) < 8)
    for (uint8_t &byte : MutableArrayRef(result.data<uint8_t>(), data.size()))
      byte = type == Bool ? byte != 0 : byte & ((1 << bitWidth(type)) - 1);
  return result;
}

Tensor fromDense(ElementType type, DenseElementsAttr attribute) {
  ArrayRef<int64_t> shape = attribute.getType().getShape();
  if (attribute.isSplat() && attribute.getNumElements())
    return fromBytes(type, {}, attribute.getRawData()).broadcast(shape);
  if (type != Bool && attribute.getNumElements()) {
    auto [data, keeper] = alignedBytesOf(attribute, std::min(byteWidth(type), 8));
    return fromBytes(type, shape, {data, attribute.getRawData().size()}, std::move(keeper));
  }
  Tensor result = Tensor::allocate(type, shape);
  if (type == Bool)
    llvm::copy(attribute.getValues<bool>(), result.data<uint8_t>());
  return result;
}

Tensor fromSparse(SparseElementsAttr attribute) {
  Tensor values = Tensor::fromAttribute(attribute.getValues());
  Tensor result =
      Tensor::scalar(values.type, 0).broadcast(attribute.getType().getShape()).writable();
  Dims indices = Tensor::fromAttribute(attribute.getIndices()).integers(), ones(result.rank(), 1);
  for (int64_t i = 0; i < values.size(); ++i)
    copy(values.sliced(i, 1).reshaped(ones),
         result.sliced(ArrayRef(indices).slice(i * result.rank(), result.rank()), ones));
  return result;
}

} // namespace

std::optional<ElementType> elementTypeOf(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto quantized = dyn_cast<quant::QuantizedType>(type)) {
    if (!isa<quant::UniformQuantizedType, quant::UniformQuantizedPerAxisType>(type) ||
        !quantized.getStorageType().isInteger())
      return std::nullopt;
    return integerType(quantized.getStorageTypeIntegralWidth(), !quantized.isSigned());
  }
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth() == 1 ? Bool : integerType(integer.getWidth(), integer.isUnsigned());
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    return part.isF32() ? C64 : part.isF64() ? std::optional(C128) : std::nullopt;
  }
  return type.isIndex() ? I64 : Floats::find(type);
}

Type toMlirType(ElementType type, MLIRContext *context) {
  if (isComplex(type))
    return ComplexType::get(Floats::get(type == C64 ? F32 : F64, context));
  if (isFloat(type))
    return Floats::get(type, context);
  return IntegerType::get(context, bitWidth(type),
                          isUnsigned(type) ? IntegerType::Unsigned : IntegerType::Signless);
}

Tensor Tensor::fromAttribute(ElementsAttr attribute) {
  std::optional<ElementType> type = elementTypeOf(attribute.getElementType());
  if (!type)
    fail("has a constant of an unsupported element type");
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute))
    return fromDense(*type, dense);
  if (auto sparse = dyn_cast<SparseElementsAttr>(attribute))
    return fromSparse(sparse);
  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  if (!resource)
    fail("has a constant that is neither dense, sparse nor a resource");
  AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  if (!blob)
    fail("needs the data of the resource '" + resource.getRawHandle().getKey() +
         "', which the program does not hold");
  return fromBytes(*type, attribute.getShapedType().getShape(), blob->getData());
}

RankedTensorType Tensor::mlirType(MLIRContext *context) const {
  return RankedTensorType::get(shape, toMlirType(type, context));
}

DenseElementsAttr Tensor::toAttribute(MLIRContext *context) const {
  Tensor elements = isSplat() && size() ? strided({}, {}) : dense();
  if (type == Bool)
    return DenseElementsAttr::get(mlirType(context),
                                  ArrayRef(elements.data<bool>(), elements.size()));
  return denseElements(mlirType(context),
                       ArrayRef(elements.data<char>(), elements.size() * byteWidth(type)));
}

} // namespace hlokit
