#include "hlokit/ir/Types.h"

#include "hlokit/ir/Extents.h"
#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#define GET_TYPEDEF_CLASSES
#include "hlokit/ir/Types.cpp.inc"

namespace mlir::stablehlo {
namespace {

bool isIntegerWidth(unsigned width) {
  return width >= 2 && width <= 64 && llvm::isPowerOf2_32(width);
}

bool isValidScale(double scale, Type expressed) {
  APFloat value(scale);
  bool losesInfo = false;
  value.convert(cast<FloatType>(expressed).getFloatSemantics(), APFloat::rmNearestTiesToEven,
                &losesInfo);
  return value.isFiniteNonZero() && !value.isNegative();
}

unsigned quantizedKind(quant::QuantizedType type) {
  if (!isa<IntegerType>(type.getStorageType()) ||
      (type.isSigned() && !type.getStorageType().isSignlessInteger()) ||
      !isIntegerWidth(type.getStorageTypeIntegralWidth()) ||
      !isa_and_present<FloatType>(type.getExpressedType()))
    return 0;
  auto validScale = [&](double scale) { return isValidScale(scale, type.getExpressedType()); };
  auto validZero = [&](int64_t zero) {
    return zero >= type.getStorageTypeMin() && zero <= type.getStorageTypeMax();
  };
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(type))
    return validScale(uniform.getScale()) && validZero(uniform.getZeroPoint()) ? Elements::PerTensor
                                                                               : 0;
  auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(type);
  return perAxis && llvm::all_of(perAxis.getScales(), validScale) &&
                 llvm::all_of(perAxis.getZeroPoints(), validZero)
             ? Elements::PerAxis
             : 0;
}

bool hasScaleForEachSlice(RankedTensorType type) {
  auto perAxis = cast<quant::UniformQuantizedPerAxisType>(type.getElementType());
  int64_t axis = perAxis.getQuantizedDimension();
  return axis >= 0 && axis < type.getRank() &&
         (type.isDynamicDim(axis) || type.getDimSize(axis) == perAxis.getScales().size());
}

bool hasValidBounds(RankedTensorType type) {
  auto extensions = dyn_cast_if_present<TypeExtensionsAttr>(type.getEncoding());
  return !extensions || llvm::all_of(extensions.getBounds(),
                                     [](int64_t bound) { return bound >= 0 || bound == kDynamic; });
}

bool isTupleMember(Type type) {
  return isTensorOf(type, Elements::Any) || isa<TokenType>(type) || isBuffer(type);
}

/// Tests what `type` holds, through nested tuples. Aliases can make a tuple exponentially larger
/// than its text, so each member is visited once.
bool allLeaves(Type type, function_ref<bool(Type)> test) {
  if (!isa<TupleType>(type))
    return test(type);
  llvm::SmallSetVector<Type, 8> found;
  found.insert(type);
  for (size_t index = 0; index < found.size(); ++index) {
    if (auto tuple = dyn_cast<TupleType>(found[index]))
      found.insert_range(tuple.getTypes());
    else if (!test(found[index]))
      return false;
  }
  return true;
}

} // namespace

void StablehloDialect::registerTypes() { addTypes<TokenType, FutureType>(); }

LogicalResult FutureType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<Type> types) {
  for (Type type : types)
    if (!isa<RankedTensorType>(type))
      return emitError() << "a future holds ranked tensors, not " << type;
  return success();
}

unsigned elementKind(Type type) {
  if (auto shaped = dyn_cast<RankedTensorType>(type))
    type = shaped.getElementType();
  if (isa<Float32Type>(type))
    return Elements::Float;
  if (auto integer = dyn_cast<IntegerType>(type)) {
    if (integer.isSignlessInteger(1))
      return Elements::Bool;
    if (integer.isSigned() || !isIntegerWidth(integer.getWidth()))
      return 0;
    return integer.isUnsigned() ? Elements::Unsigned : Elements::Signed;
  }
  if (isa<FloatType>(type))
    return isa<FloatTF32Type, Float80Type, Float128Type>(type) ? 0 : Elements::Float;
  if (auto complex = dyn_cast<ComplexType>(type))
    return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(complex.getElementType())
               ? Elements::Complex
               : 0;
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    return quantizedKind(quantized);
  return isa<IndexType>(type) ? Elements::Index : 0;
}

int64_t elementBits(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * elementBits(complex.getElementType());
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    return quantized.getStorageTypeIntegralWidth();
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64;
}

bool holdsAllOf(Type wide, Type narrow) {
  if (wide == narrow)
    return true;
  auto integer = dyn_cast<IntegerType>(narrow);
  bool isSigned = elementKind(narrow) == Elements::Signed;
  // The narrower floats lack a sign, a zero, or infinities.
  if (isa<BFloat16Type, Float16Type, Float32Type, Float64Type>(wide)) {
    const llvm::fltSemantics &format = cast<FloatType>(wide).getFloatSemantics();
    if (integer)
      return integer.getWidth() - isSigned <= APFloat::semanticsPrecision(format);
    auto real = dyn_cast<FloatType>(narrow);
    return real && APFloat::isRepresentableBy(real.getFloatSemantics(), format);
  }
  return integer && isa<IntegerType>(wide) && integer.getWidth() < wide.getIntOrFloatBitWidth() &&
         (!isSigned || elementKind(wide) == Elements::Signed);
}

bool isTensorOf(Type type, unsigned kinds, int64_t rank) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || (rank >= 0 && tensor.getRank() != rank) || !hasValidBounds(tensor))
    return false;
  Type element = tensor.getElementType();
  // Only `scatter` takes indices of any rank, and producers write those as `si32` too.
  if (rank < 0 && kinds == (Elements::Integer | Elements::Index) && element.isSignedInteger())
    return isIntegerWidth(element.getIntOrFloatBitWidth());
  unsigned kind = elementKind(element);
  return (kind & kinds) && (kind != Elements::PerAxis || hasScaleForEachSlice(tensor));
}

bool isBuffer(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && (elementKind(buffer.getElementType()) & Elements::Any);
}

bool isTuple(Type type) { return isa<TupleType>(type) && allLeaves(type, isTupleMember); }

bool isCustomCallValue(Type type) {
  return isa<FutureType>(type) || allLeaves(type, [](Type leaf) {
           auto unranked = dyn_cast<UnrankedTensorType>(leaf);
           return unranked ? elementKind(unranked.getElementType()) & Elements::Any
                           : isTupleMember(leaf);
         });
}

bool haveSameBaselineElement(Type a, Type b) {
  a = getElementTypeOrSelf(a);
  b = getElementTypeOrSelf(b);
  if (a == b)
    return true;
  auto first = dyn_cast<quant::QuantizedType>(a), second = dyn_cast<quant::QuantizedType>(b);
  return first && second && a.getTypeID() == b.getTypeID() &&
         first.getStorageType() == second.getStorageType() &&
         first.getStorageTypeMin() == second.getStorageTypeMin() &&
         first.getStorageTypeMax() == second.getStorageTypeMax() &&
         first.getExpressedType() == second.getExpressedType();
}

bool haveCompatibleShapes(Type a, Type b) {
  if (a == b)
    return true;
  auto first = dyn_cast<RankedTensorType>(a), second = dyn_cast<RankedTensorType>(b);
  if (!first || !second)
    return succeeded(verifyCompatibleShape(a, b));
  return areCompatible(extentsOf(first), extentsOf(second));
}

bool areCompatible(Type a, Type b) {
  if (a == b)
    return true;
  if (isa<FutureType>(a) && isa<FutureType>(b))
    return areCompatible(cast<FutureType>(a).getTypes(), cast<FutureType>(b).getTypes());
  bool sameKind = (isa<TensorType>(a) && isa<TensorType>(b)) || (isBuffer(a) && isBuffer(b));
  return sameKind && haveCompatibleShapes(a, b) && haveSameBaselineElement(a, b);
}

bool areCompatible(TypeRange a, TypeRange b) {
  return a.size() == b.size() && llvm::all_of_zip(a, b, [](Type first, Type second) {
           return areCompatible(first, second);
         });
}

} // namespace mlir::stablehlo
