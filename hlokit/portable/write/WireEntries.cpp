// Encodes the attributes and types that StableHLO ops hold as those of an artifact.

#include "hlokit/ir/Ops.h"
#include "hlokit/portable/write/Tables.h"
#include "hlokit/support/Elements.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace hlokit::portable {
namespace {

using namespace stablehlo;

void need(Version since, Attribute attribute, RowWriter &out) {
  out.needs.add(since, "with the attribute {0}", attribute);
}

void need(Version since, Type type, RowWriter &out) {
  out.needs.add(since, "with the type {0}", type);
}

void writeDense(DenseIntOrFPElementsAttr dense, RowWriter &out) {
  out.writeType(dense.getType());
  if (!dense.getElementType().isInteger(1) || !dense.isSplat())
    return out.writeOwnedBlob(dense.getRawData());
  // Only a full byte tells a splat from a few packed booleans.
  char truth = dense.size() == 1 ? 1 : char(0xFF);
  out.writeCopiedBlob(std::string(1, dense.getSplatValue<bool>() ? truth : 0));
}

/// The format has no resources, so their data is stored as that of any other constant.
void writeResource(DenseResourceElementsAttr resource, RowWriter &out) {
  ShapedType type = resource.getType();
  ArrayRef<char> data = resource.getData();
  uint64_t size = bytesPerElement(type.getElementType());
  if (!size || !type.hasStaticShape() || data.size() % size ||
      data.size() / size != type.getNumElements())
    return out.needs.add(kNever, "with a resource that lacks the data for {0}", Type(type));
  out.writeType(type);
  if (type.getElementType().isInteger(1))
    return out.writeCopiedBlob(packBooleans({data.data(), data.size()}));
  out.writeOwnedBlob(data);
}

template <typename T>
bool writeEnum(Attribute attribute, AttributeCode code, RowWriter &out) {
  auto typed = dyn_cast<T>(attribute);
  if (!typed)
    return false;
  need(since(code), attribute, out);
  out.writeVarInt(uint64_t(code));
  out.writeVarInt(uint64_t(typed.getValue()));
  return true;
}

void writeQuantizedStart(quant::QuantizedType type, RowWriter &out) {
  out.writeVarInt(type.getFlags());
  // The flags hold the sign, and the format has no explicitly signed integers.
  Type storage = type.getStorageType();
  if (storage.isSignedInteger())
    storage = IntegerType::get(type.getContext(), storage.getIntOrFloatBitWidth());
  out.writeType(storage);
  out.writeType(type.getExpressedType());
}

} // namespace

void writeWire(Attribute attribute, RowWriter &out) {
  using Code = AttributeCode;
  MLIRContext *context = attribute.getContext();
  auto start = [&](Code code) {
    need(since(code), attribute, out);
    out.writeVarInt(uint64_t(code));
  };

  if (auto order = dyn_cast<ComparisonTypeAttr>(attribute);
      order && order.getValue() == ComparisonType::WEAKORDER)
    need({1, 22}, attribute, out);
  if (writeEnum<BoolAttr>(attribute, Code::Boolean, out) ||
      writeEnum<ComparisonDirectionAttr>(attribute, Code::ComparisonDirection, out) ||
      writeEnum<ComparisonTypeAttr>(attribute, Code::ComparisonType, out) ||
      writeEnum<FftTypeAttr>(attribute, Code::FftType, out) ||
      writeEnum<PrecisionAttr>(attribute, Code::Precision, out) ||
      writeEnum<ResultAccuracyModeAttr>(attribute, Code::ResultAccuracyMode, out) ||
      writeEnum<RngAlgorithmAttr>(attribute, Code::RngAlgorithm, out) ||
      writeEnum<RngDistributionAttr>(attribute, Code::RngDistribution, out) ||
      writeEnum<TransposeAttr>(attribute, Code::Transpose, out))
    return;

  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute)) {
    start(Code::Tensor);
    writeDense(dense, out);
  } else if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
    start(Code::Tensor);
    writeResource(resource, out);
  } else if (auto array = dyn_cast<ArrayAttr>(attribute)) {
    start(Code::Array);
    out.writeAttributes(array.getValue());
  } else if (auto dictionary = dyn_cast<DictionaryAttr>(attribute)) {
    start(Code::Dictionary);
    out.writeList(dictionary.getValue(), [&](NamedAttribute item) {
      out.writeAttribute(item.getName());
      out.writeAttribute(item.getValue());
    });
  } else if (auto number = dyn_cast<FloatAttr>(attribute)) {
    start(Code::Float);
    out.writeType(number.getType());
    out.writeAPFloatWithKnownSemantics(number.getValue());
  } else if (auto integer = dyn_cast<IntegerAttr>(attribute)) {
    start(Code::Integer);
    out.writeType(integer.getType());
    out.writeAPIntWithKnownWidth(integer.getValue());
  } else if (auto text = dyn_cast<StringAttr>(attribute); text && isa<NoneType>(text.getType())) {
    start(Code::String);
    out.writeOwnedString(text.getValue());
  } else if (auto type = dyn_cast<TypeAttr>(attribute)) {
    start(Code::Type);
    out.writeType(type.getValue());
  } else if (auto alias = dyn_cast<OutputOperandAliasAttr>(attribute)) {
    start(Code::OutputOperandAlias);
    out.writeSignedVarInts(alias.getOutputTupleIndices());
    out.writeSignedVarInt(alias.getOperandIndex());
    out.writeSignedVarInts(alias.getOperandTupleIndices());
  } else if (auto extensions = dyn_cast<TypeExtensionsAttr>(attribute)) {
    start(Code::TypeExtensions);
    out.writeSignedVarInts(extensions.getBounds());
  } else if (auto accuracy = dyn_cast<ResultAccuracyAttr>(attribute)) {
    start(Code::ResultAccuracy);
    out.writeAPFloatWithKnownSemantics(APFloat(accuracy.getAtol().convertToDouble()));
    out.writeAPFloatWithKnownSemantics(APFloat(accuracy.getRtol().convertToDouble()));
    out.writeSignedVarInt(accuracy.getUlps());
    out.writeAttribute(accuracy.getMode());
  } else if (auto part = dyn_cast<SubAxisInfoAttr>(attribute)) {
    start(Code::SubAxisInfo);
    out.writeSignedVarInt(part.getPreSize());
    out.writeSignedVarInt(part.getSize());
  } else if (auto reference = dyn_cast<AxisRefAttr>(attribute)) {
    start(Code::AxisRef);
    out.writeAttribute(StringAttr::get(context, reference.getName()));
    out.writeVarInt(bool(reference.getSubAxisInfo()));
    if (reference.getSubAxisInfo())
      out.writeAttribute(reference.getSubAxisInfo());
  } else if (auto groups = dyn_cast<ReplicaGroupMeshAxesAttr>(attribute)) {
    start(Code::ReplicaGroupMeshAxes);
    out.writeAttribute(groups.getMesh());
    out.writeAttribute(groups.getAxes());
  } else if (auto axis = dyn_cast<MeshAxisAttr>(attribute)) {
    start(Code::MeshAxis);
    out.writeAttribute(StringAttr::get(context, axis.getName()));
    out.writeSignedVarInt(axis.getSize());
  } else if (auto mesh = dyn_cast<MeshAttr>(attribute)) {
    start(Code::Mesh);
    out.writeAttribute(ArrayAttr::get(context, llvm::to_vector_of<Attribute>(mesh.getAxes())));
    out.writeOptionalAttribute(mesh.getDeviceIds());
  } else {
    need(kNever, attribute, out);
  }
}

void writeWire(Type type, RowWriter &out) {
  using Code = TypeCode;
  auto start = [&](Code code) {
    need(since(code), type, out);
    out.writeVarInt(uint64_t(code));
  };

  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    Attribute encoding = tensor.getEncoding();
    start(encoding ? Code::RankedTensorWithEncoding : Code::RankedTensor);
    if (encoding && !isa<TypeExtensionsAttr>(encoding))
      need(kNever, type, out);
    if (encoding)
      out.writeAttribute(encoding);
    out.writeSignedVarInts(tensor.getShape());
    out.writeType(tensor.getElementType());
  } else if (auto unranked = dyn_cast<UnrankedTensorType>(type)) {
    start(Code::UnrankedTensor);
    out.writeType(unranked.getElementType());
  } else if (auto buffer = dyn_cast<MemRefType>(type);
             buffer && buffer.getLayout().isIdentity() && !buffer.getMemorySpace()) {
    start(Code::RankedBuffer);
    out.writeSignedVarInts(buffer.getShape());
    out.writeType(buffer.getElementType());
  } else if (auto complex = dyn_cast<ComplexType>(type)) {
    start(Code::Complex);
    if (isa<Float16Type, BFloat16Type>(complex.getElementType()))
      need({1, 27}, type, out);
    out.writeType(complex.getElementType());
  } else if (auto function = dyn_cast<FunctionType>(type)) {
    start(Code::Function);
    out.writeTypes(function.getInputs());
    out.writeTypes(function.getResults());
  } else if (auto tuple = dyn_cast<TupleType>(type)) {
    start(Code::Tuple);
    out.writeTypes(tuple.getTypes());
  } else if (auto future = dyn_cast<FutureType>(type)) {
    start(Code::Future);
    out.writeTypes(future.getTypes());
  } else if (auto uniform = dyn_cast<quant::UniformQuantizedType>(type)) {
    start(Code::UniformQuantized);
    writeQuantizedStart(uniform, out);
    out.writeAPFloatWithKnownSemantics(APFloat(uniform.getScale()));
    out.writeSignedVarInt(uniform.getZeroPoint());
    out.writeSignedVarInt(uniform.getStorageTypeMin());
    out.writeSignedVarInt(uniform.getStorageTypeMax());
  } else if (auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(type)) {
    start(Code::UniformQuantizedPerAxis);
    writeQuantizedStart(perAxis, out);
    out.writeVarInt(perAxis.getQuantizedDimension());
    out.writeSignedVarInt(perAxis.getStorageTypeMin());
    out.writeSignedVarInt(perAxis.getStorageTypeMax());
    out.writeList(perAxis.getScales(),
                  [&](double scale) { out.writeAPFloatWithKnownSemantics(APFloat(scale)); });
    out.writeSignedVarInts(perAxis.getZeroPoints());
  } else {
    for (const PlainType &row : plainTypes()) {
      if (row.get(type.getContext()) == type) {
        need(row.since, type, out);
        return out.writeVarInt(row.code);
      }
    }
    need(kNever, type, out);
  }
}

} // namespace hlokit::portable
