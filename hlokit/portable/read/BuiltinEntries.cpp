// Decodes the builtin dialect. MLIR's own decoders build whatever they are given, unchecked.

#include "hlokit/ir/Extents.h"
#include "hlokit/portable/read/Entries.h"
#include "hlokit/support/Elements.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace hlokit::portable {
namespace {

enum class BuiltinAttribute : uint64_t {
  Array,
  Dictionary,
  String,
  TypedString,
  FlatSymbol,
  Symbol,
  Type,
  Unit,
  Integer,
  Float,
  CallSite,
  FilePoint,
  Fused,
  FusedWithMetadata,
  Name,
  Unknown,
  DenseResource,
  DenseArray,
  Dense,
  DenseStrings,
  Sparse,
  Distinct,
  FileRange,
};

/// The types that have parameters.
enum class BuiltinType : uint64_t {
  Integer = 0,
  Function = 2,
  Complex = 9,
  MemRef,
  MemRefInSpace,
  RankedTensor = 13,
  RankedTensorWithEncoding,
  Tuple,
  UnrankedMemRef,
  UnrankedMemRefInSpace,
  UnrankedTensor,
  Vector,
  ScalableVector,
};

/// The codes from 21 on come from releases after MLIR 22, such as jaxlib's.
constexpr PlainType kPlainBuiltinTypes[] = {
    {1, plain<IndexType>},
    {3, plain<BFloat16Type>},
    {4, plain<Float16Type>},
    {5, plain<Float32Type>},
    {6, plain<Float64Type>},
    {7, plain<Float80Type>},
    {8, plain<Float128Type>},
    {12, plain<NoneType>},
    {21, plain<FloatTF32Type>},
    {22, plain<Float8E5M2Type>},
    {23, plain<Float8E4M3Type>},
    {24, plain<Float8E4M3FNType>},
    {25, plain<Float8E5M2FNUZType>},
    {26, plain<Float8E4M3FNUZType>},
    {27, plain<Float8E4M3B11FNUZType>},
    {28, plain<Float8E3M4Type>},
    {29, plain<Float4E2M1FNType>},
    {30, plain<Float6E2M3FNType>},
    {31, plain<Float6E3M2FNType>},
    {32, plain<Float8E8M0FNUType>},
};

Location readLocation(EntryReader &in) {
  auto location = in.attribute<LocationAttr>();
  return location ? location : UnknownLoc::get(in.context);
}

Attribute readFileRange(EntryReader &in) {
  auto file = in.attribute<StringAttr>();
  SmallVector<unsigned> at = in.list([&] { return unsigned(in.varint()); });
  switch (at.size()) {
  case 0:
    return in.make<FileLineColRange>(file);
  case 1:
    return in.make<FileLineColRange>(file, at[0]);
  case 2:
    return in.make<FileLineColRange>(file, at[0], at[1]);
  case 3:
    return in.make<FileLineColRange>(file, at[0], at[1], at[2]);
  case 4:
    return in.make<FileLineColRange>(file, at[0], at[1], at[2], at[3]);
  default:
    return nullptr;
  }
}

/// Null unless the type has a number of elements.
ShapedType readCountedType(EntryReader &in) {
  auto type = in.type<ShapedType>();
  return type && type.hasStaticShape() && stablehlo::checkedProduct(type.getShape()) ? type
                                                                                     : nullptr;
}

Attribute readResource(EntryReader &in) {
  ShapedType type = readCountedType(in);
  std::optional<AsmDialectResourceHandle> stored = in.entries.resource(in, in.varint());
  if (!type || !stored)
    return nullptr;
  return DenseResourceElementsAttr::get(type, *cast<DenseResourceElementsHandle>(&*stored));
}

Attribute readDenseArray(EntryReader &in) {
  Type element = in.type();
  uint64_t size = in.varint();
  StringRef data = in.blob();
  if (!in.ok() || !element.isIntOrFloat() || size > data.size())
    return nullptr;
  if (element.isInteger(1) ? data.find_first_not_of(StringRef("\0\1", 2)) != StringRef::npos
                           : element.getIntOrFloatBitWidth() % 8 || !bytesPerElement(element))
    return nullptr;
  return in.check<DenseArrayAttr>(in.context, element, int64_t(size),
                                  ArrayRef(data.data(), data.size()));
}

Attribute readDenseStrings(EntryReader &in) {
  ShapedType type = readCountedType(in);
  if (!type || bytesPerElement(type.getElementType()))
    return nullptr;
  SmallVector<StringRef> strings(in.varint() ? 1 : in.bounded(type.getNumElements()));
  for (StringRef &text : strings)
    text = in.string();
  return in.make<DenseStringElementsAttr>(type, strings);
}

Attribute readSparse(EntryReader &in) {
  ShapedType type = readCountedType(in);
  auto indices = in.attribute<DenseIntElementsAttr>();
  auto values = in.attribute<DenseElementsAttr>();
  if (!in.ok() || !type || !indices.getElementType().isSignlessInteger(64) ||
      values.getElementType() != type.getElementType())
    return nullptr;
  return in.check<SparseElementsAttr>(type, DenseElementsAttr(indices), values);
}

Type readMemRef(EntryReader &in, Attribute space) {
  SmallVector<int64_t> shape = in.signedVarints();
  Type element = in.type();
  return in.check<MemRefType>(ArrayRef(shape), element, in.attribute<MemRefLayoutAttrInterface>(),
                              space);
}

Type readVector(EntryReader &in, ArrayRef<bool> scalable) {
  SmallVector<int64_t> shape = in.signedVarints();
  return in.check<VectorType>(ArrayRef(shape), in.type(), scalable);
}

} // namespace

Attribute readBuiltinAttribute(EntryReader &in) {
  MLIRContext *context = in.context;
  uint64_t code = in.varint();
  switch (auto kind = BuiltinAttribute(code)) {
  case BuiltinAttribute::Array:
    return in.arrayAttribute();
  case BuiltinAttribute::Dictionary:
    return in.dictionaryAttribute();
  case BuiltinAttribute::String:
    return StringAttr::get(context, in.string());
  case BuiltinAttribute::TypedString: {
    StringRef text = in.string();
    return in.make<StringAttr>(text, in.type());
  }
  case BuiltinAttribute::FlatSymbol:
    return in.make<FlatSymbolRefAttr>(in.attribute<StringAttr>());
  case BuiltinAttribute::Symbol: {
    auto root = in.attribute<StringAttr>();
    return in.make<SymbolRefAttr>(root, in.list([&] { return in.attribute<FlatSymbolRefAttr>(); }));
  }
  case BuiltinAttribute::Type:
    return in.make<TypeAttr>(in.type());
  case BuiltinAttribute::Unit:
    return UnitAttr::get(context);
  case BuiltinAttribute::Integer:
    return in.integerAttribute();
  case BuiltinAttribute::Float:
    return in.floatAttribute();
  case BuiltinAttribute::CallSite: {
    Location callee = readLocation(in);
    return CallSiteLoc::get(callee, readLocation(in));
  }
  case BuiltinAttribute::FilePoint: {
    auto file = in.attribute<StringAttr>();
    unsigned line = in.varint(), column = in.varint();
    return in.make<FileLineColRange>(file, line, column);
  }
  case BuiltinAttribute::Fused:
  case BuiltinAttribute::FusedWithMetadata: {
    SmallVector<Location> parts = in.list([&] { return readLocation(in); });
    return FusedLoc::get(context, parts,
                         kind == BuiltinAttribute::Fused ? nullptr : in.attribute());
  }
  case BuiltinAttribute::Name: {
    auto name = in.attribute<StringAttr>();
    return in.make<NameLoc>(name, readLocation(in));
  }
  case BuiltinAttribute::Unknown:
    return UnknownLoc::get(context);
  case BuiltinAttribute::DenseResource:
    return readResource(in);
  case BuiltinAttribute::DenseArray:
    return readDenseArray(in);
  case BuiltinAttribute::Dense:
    return in.denseAttribute();
  case BuiltinAttribute::DenseStrings:
    return readDenseStrings(in);
  case BuiltinAttribute::Sparse:
    return readSparse(in);
  case BuiltinAttribute::Distinct: {
    Attribute referenced = in.attribute();
    return referenced ? DistinctAttr::create(referenced) : nullptr;
  }
  case BuiltinAttribute::FileRange:
    return readFileRange(in);
  }
  return in.unknown("builtin attribute", code);
}

Type readBuiltinType(EntryReader &in) {
  MLIRContext *context = in.context;
  uint64_t code = in.varint();
  switch (BuiltinType(code)) {
  case BuiltinType::Integer: {
    uint64_t packed = in.varint(), width = packed >> 2, sign = packed & 3;
    if (width > IntegerType::kMaxWidth || sign > IntegerType::Unsigned)
      return nullptr;
    return IntegerType::get(context, width, IntegerType::SignednessSemantics(sign));
  }
  case BuiltinType::Function:
    return in.functionType();
  case BuiltinType::Complex:
    return in.check<ComplexType>(in.type());
  case BuiltinType::MemRef:
    return readMemRef(in, nullptr);
  case BuiltinType::MemRefInSpace:
    return readMemRef(in, in.attribute());
  case BuiltinType::RankedTensor:
    return in.rankedTensorType(nullptr);
  case BuiltinType::RankedTensorWithEncoding:
    return in.rankedTensorType(in.attribute());
  case BuiltinType::Tuple:
    return in.make<TupleType>(context, in.types());
  case BuiltinType::UnrankedMemRef:
    return in.check<UnrankedMemRefType>(in.type(), Attribute());
  case BuiltinType::UnrankedMemRefInSpace: {
    Attribute space = in.attribute();
    return in.check<UnrankedMemRefType>(in.type(), space);
  }
  case BuiltinType::UnrankedTensor:
    return in.check<UnrankedTensorType>(in.type());
  case BuiltinType::Vector:
    return readVector(in, {});
  case BuiltinType::ScalableVector:
    return readVector(in, in.list([&] { return in.byte() != 0; }));
  }
  return in.plainType(kPlainBuiltinTypes, code);
}

} // namespace hlokit::portable
