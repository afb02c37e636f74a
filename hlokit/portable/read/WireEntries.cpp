// Decodes an artifact's attributes and types straight to those that StableHLO ops hold.

#include "hlokit/ir/Ops.h"
#include "hlokit/portable/read/Entries.h"
#include "hlokit/support/NewerTypes.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace hlokit::portable {
namespace {

using namespace stablehlo;

template <typename T, typename Enum>
Attribute readEnum(EntryReader &in, std::optional<Enum> (*symbolize)(uint32_t)) {
  uint64_t code = in.varint();
  if (std::optional<Enum> value = symbolize(std::min<uint64_t>(code, UINT32_MAX)))
    return T::get(in.context, *value);
  return in.unknown("value of an enumeration", code);
}

StringRef readName(EntryReader &in) {
  auto name = in.attribute<StringAttr>();
  return name ? name.getValue() : "";
}

Type readQuantized(EntryReader &in, bool isPerAxis) {
  unsigned flags = in.varint();
  Type storage = in.type(), expressed = in.type();
  if (!isPerAxis) {
    double scale = in.f64();
    int64_t zeroPoint = in.signedVarint(), least = in.signedVarint(), most = in.signedVarint();
    return in.check<quant::UniformQuantizedType>(flags, storage, expressed, scale, zeroPoint, least,
                                                 most);
  }
  int32_t dimension = in.varint();
  int64_t least = in.signedVarint(), most = in.signedVarint();
  SmallVector<double> scales = in.list([&] { return in.f64(); });
  SmallVector<int64_t> zeroPoints = in.signedVarints();
  return in.check<quant::UniformQuantizedPerAxisType>(flags, storage, expressed, ArrayRef(scales),
                                                      ArrayRef(zeroPoints), dimension, least, most);
}

} // namespace

Attribute readWireAttribute(EntryReader &in, AttributeCode code) {
  MLIRContext *context = in.context;
  switch (code) {
  case AttributeCode::Array:
    return in.arrayAttribute();
  case AttributeCode::Boolean:
    if (uint64_t value = in.varint(); value < 2)
      return BoolAttr::get(context, value);
    return nullptr;
  case AttributeCode::ComparisonDirection:
    return readEnum<ComparisonDirectionAttr>(in, symbolizeComparisonDirection);
  case AttributeCode::ComparisonType:
    return readEnum<ComparisonTypeAttr>(in, symbolizeComparisonType);
  case AttributeCode::CustomCallApiVersion:
    return readEnum<CustomCallApiVersionAttr>(in, symbolizeCustomCallApiVersion);
  case AttributeCode::Dictionary:
    return in.dictionaryAttribute();
  case AttributeCode::FftType:
    return readEnum<FftTypeAttr>(in, symbolizeFftType);
  case AttributeCode::Float:
    return in.floatAttribute();
  case AttributeCode::Integer:
    return in.integerAttribute();
  case AttributeCode::OutputOperandAlias: {
    SmallVector<int64_t> output = in.signedVarints();
    int64_t operand = in.signedVarint();
    return in.make<OutputOperandAliasAttr>(context, output, operand, in.signedVarints());
  }
  case AttributeCode::Precision:
    return readEnum<PrecisionAttr>(in, symbolizePrecision);
  case AttributeCode::RngAlgorithm:
    return readEnum<RngAlgorithmAttr>(in, symbolizeRngAlgorithm);
  case AttributeCode::RngDistribution:
    return readEnum<RngDistributionAttr>(in, symbolizeRngDistribution);
  case AttributeCode::String:
    return StringAttr::get(context, in.string());
  case AttributeCode::Tensor:
    return in.denseAttribute();
  case AttributeCode::Transpose:
    return readEnum<TransposeAttr>(in, symbolizeTranspose);
  case AttributeCode::Type:
    return in.make<TypeAttr>(in.type());
  case AttributeCode::TypeExtensions:
    return in.make<TypeExtensionsAttr>(context, in.signedVarints());
  case AttributeCode::ResultAccuracyMode:
    return readEnum<ResultAccuracyModeAttr>(in, symbolizeResultAccuracyMode);
  case AttributeCode::ResultAccuracy: {
    APFloat absolute(in.f64()), relative(in.f64());
    int64_t ulps = in.signedVarint();
    return in.check<ResultAccuracyAttr>(context, absolute, relative, ulps,
                                        in.attribute<ResultAccuracyModeAttr>());
  }
  case AttributeCode::SubAxisInfo: {
    int64_t before = in.signedVarint();
    return in.make<SubAxisInfoAttr>(context, before, in.signedVarint());
  }
  case AttributeCode::AxisRef: {
    StringRef name = readName(in);
    return in.make<AxisRefAttr>(context, name,
                                in.varint() ? in.attribute<SubAxisInfoAttr>() : nullptr);
  }
  case AttributeCode::ReplicaGroupMeshAxes: {
    Attribute mesh = in.attribute();
    if (auto name = dyn_cast_if_present<StringAttr>(mesh))
      mesh = FlatSymbolRefAttr::get(name);
    return in.make<ReplicaGroupMeshAxesAttr>(context, mesh, in.attribute<ArrayAttr>());
  }
  case AttributeCode::MeshAxis: {
    StringRef name = readName(in);
    return in.make<MeshAxisAttr>(context, name, in.signedVarint());
  }
  case AttributeCode::Mesh: {
    auto axes = in.elements<MeshAxisAttr>();
    return in.make<MeshAttr>(context, axes, in.optionalAttribute<DenseIntElementsAttr>());
  }
  }
  return in.unknown("attribute", uint64_t(code));
}

Type readWireType(EntryReader &in, TypeCode code) {
  switch (code) {
  case TypeCode::Complex:
    return in.check<ComplexType>(in.type());
  case TypeCode::Function:
    return in.functionType();
  case TypeCode::RankedTensor:
    return in.rankedTensorType(nullptr);
  case TypeCode::RankedTensorWithEncoding:
    return in.rankedTensorType(in.attribute());
  case TypeCode::Tuple:
    return in.make<TupleType>(in.context, in.types());
  case TypeCode::UniformQuantized:
    return readQuantized(in, /*isPerAxis=*/false);
  case TypeCode::UnrankedTensor:
    return in.check<UnrankedTensorType>(in.type());
  case TypeCode::UniformQuantizedPerAxis:
    return readQuantized(in, /*isPerAxis=*/true);
  case TypeCode::RankedBuffer: {
    SmallVector<int64_t> shape = in.signedVarints();
    return in.check<MemRefType>(ArrayRef(shape), in.type(), MemRefLayoutAttrInterface(),
                                Attribute());
  }
  case TypeCode::Future:
    return in.check<FutureType>(in.context, ArrayRef<Type>(in.types()));
  case TypeCode::F8E5M3FNU:
    return in.fault.refuse() << kMissingFloatRefusal, nullptr;
  }
  return in.plainType(plainTypes(), uint64_t(code));
}

} // namespace hlokit::portable
