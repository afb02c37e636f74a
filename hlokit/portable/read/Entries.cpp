#include "hlokit/portable/read/Entries.h"

#include "hlokit/ir/Extents.h"
#include "hlokit/portable/read/Foreign.h"
#include "hlokit/support/Constants.h"
#include "hlokit/support/Elements.h"
#include "hlokit/support/Limits.h"
#include "hlokit/support/OtherDialects.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace hlokit::portable {
namespace {

/// Some entries have no brackets in text, so what is within the limit there needs a little more.
constexpr int kMostDepth = kMostNesting + 8;

/// Booleans are packed, lowest bit first, and a splat is 00 or FF. Some releases stored a byte for
/// each element instead.
Attribute makeBooleans(ShapedType type, uint64_t count, StringRef bytes) {
  if (bytes.size() == 1 && (count > 8 || count < 2 || bytes[0] == char(0xFF)))
    return DenseElementsAttr::get(type, bool(bytes[0] & 1));
  std::string packed;
  if (bytes.size() == llvm::divideCeil(count, 8)) {
    packed = bytes;
    if (count % 8)
      packed.back() &= (1 << count % 8) - 1;
  } else if (bytes.size() == count) {
    packed = packBooleans(bytes);
  } else {
    return nullptr;
  }
  return DenseElementsAttr::getFromRawBuffer(type, {packed.data(), packed.size()});
}

AsmResourceBlob makeBlob(StringRef bytes, uint64_t alignment, MLIRContext *context) {
  ArrayRef<char> data(bytes.data(), bytes.size());
  if (bytes.size() >= kLeastLargeConstant &&
      llvm::isAddrAligned(llvm::Align(alignment), bytes.data()) && shareWithContext(bytes, context))
    return UnmanagedAsmResourceBlob::allocateWithAlign(data, alignment);
  return HeapAsmResourceBlob::allocateAndCopyWithAlign(data, alignment);
}

Attribute readAttribute(EntryReader &in, StringRef dialect) {
  if (dialect == kWireDialect)
    return readWireAttribute(in, AttributeCode(in.varint()));
  if (dialect == "builtin")
    return readBuiltinAttribute(in);
  return dialect == "stablehlo" ? readStablehloAttribute(in) : readForeignAttribute(in, dialect);
}

Type readType(EntryReader &in, StringRef dialect) {
  if (dialect == kWireDialect)
    return readWireType(in, TypeCode(in.varint()));
  if (dialect == "builtin")
    return readBuiltinType(in);
  return dialect == "stablehlo" ? readStablehloType(in) : readForeignType(in, dialect);
}

} // namespace

Entries::Entries(const Container &container, Fault &fault)
    : container(container), context(fault.file.getContext()), fault(fault),
      attributes(container.attributes.size()), types(container.types.size()),
      resources(container.resources.size()) {}

Attribute Entries::attribute(Cursor &in, uint64_t index) {
  return resolve(in, index, container.attributes, attributes);
}

Type Entries::type(Cursor &in, uint64_t index) {
  return resolve(in, index, container.types, types);
}

template <typename T>
T Entries::resolve(Cursor &in, uint64_t index, ArrayRef<Container::Entry> encoded,
                   std::vector<Decoded<T>> &decoded) {
  Decoded<T> *entry = in.pick(decoded, index, std::is_same_v<T, Type> ? "type" : "attribute");
  if (!entry)
    return nullptr;
  if (!entry->value) {
    if (std::exchange(entry->extent.depth, 1))
      return fault.damage() << "an attribute or a type contains itself", nullptr;
    if (open.size() == kMostDepth)
      return fault.refuse() << kNestingRefusal << kMostNesting, nullptr;
    open.push_back({1, encoded[index].bytes.size()});
    entry->value = decode<T>(encoded[index]);
    entry->extent = open.back();
    open.pop_back();

    if (!entry->value)
      fault.damage() << "an attribute or a type is invalid";
    // Locations are printed under aliases, so they may share freely.
    if constexpr (std::is_same_v<T, Attribute>)
      if (isa_and_present<LocationAttr>(entry->value))
        entry->extent.size = 1;
    if (entry->extent.depth > kMostDepth)
      fault.refuse() << kNestingRefusal << kMostNesting;
    if (entry->extent.size > 16 * (container.file.size() + kMostExpansion))
      fault.refuse() << "an attribute or a type repeats its parts past the limit on expansion";
    if (fault)
      return nullptr;
  }
  if (!open.empty()) {
    open.back().depth = std::max(open.back().depth, entry->extent.depth + 1);
    open.back().size += entry->extent.size;
  }
  return entry->value;
}

template <typename T>
T Entries::decode(const Container::Entry &entry) {
  constexpr bool isType = std::is_same_v<T, Type>;
  if (entry.isText) {
    StringRef text = entry.bytes;
    OtherAttributes carried(text, context);
    dialect(entry.dialect, /*isNeeded=*/false);
    if (fault || !text.consume_back(StringRef("\0", 1)) ||
        failed(checkText({text, "<text in bytecode>"}, context)))
      return nullptr;
    // The parser reports a bad token after a whole value, and then returns the value.
    bool isClean = true;
    ScopedDiagnosticHandler watcher(context, [&](Diagnostic &) {
      isClean = false;
      return failure();
    });
    T value;
    if constexpr (isType)
      value = parseType(text, context);
    else
      value = parseAttribute(text, context);
    return isClean ? value : nullptr;
  }

  EntryReader in(entry.bytes, *this, fault);
  T value;
  if constexpr (isType)
    value = readType(in, entry.dialect);
  else
    value = readAttribute(in, entry.dialect);
  in.expectEnd("an attribute or a type");
  return value;
}

std::optional<AsmDialectResourceHandle> Entries::resource(Cursor &in, uint64_t index) {
  std::optional<AsmDialectResourceHandle> *handle = in.pick(resources, index, "resource");
  if (!handle)
    return std::nullopt;
  if (!*handle) {
    const Container::Resource &stored = container.resources[index];
    std::optional<AsmResourceBlob> blob;
    if (stored.alignment)
      blob = makeBlob(stored.bytes, std::min<uint64_t>(stored.alignment, 4096), context);
    *handle = DenseResourceElementsHandle::getManagerInterface(context).insert(stored.key,
                                                                               std::move(blob));
  }
  return *handle;
}

Dialect *Entries::dialect(StringRef name, bool isNeeded) {
  Dialect *found = context->getOrLoadDialect(name);
  if (found || (!isNeeded && context->allowsUnregisteredDialects()))
    return found;
  fault.refuse() << "this program uses the dialect " << StringAttr::get(context, name)
                 << ", which hlokit does not know";
  return nullptr;
}

SmallVector<int64_t> EntryReader::signedVarints() {
  return list([&] { return signedVarint(); });
}

SmallVector<Type> EntryReader::types() {
  return list([&] { return type(); });
}

APInt EntryReader::bits(unsigned width) {
  SmallVector<uint64_t> words;
  if (width <= 64)
    words.push_back(width <= 8 ? byte() : signedVarint());
  else
    words = list([&] { return uint64_t(signedVarint()); });
  return width && !words.empty() ? APInt(width, words) : APInt::getZero(width);
}

APFloat EntryReader::floatBits(const llvm::fltSemantics &semantics) {
  return {semantics, bits(APFloat::getSizeInBits(semantics))};
}

Attribute EntryReader::arrayAttribute() {
  return make<ArrayAttr>(context, list([&] { return attribute(); }));
}

Attribute EntryReader::dictionaryAttribute() {
  SmallVector<NamedAttribute> items;
  for (size_t left = count(); left-- && ok();) {
    auto name = attribute<StringAttr>();
    Attribute value = attribute();
    if (!ok() || name.empty())
      return nullptr;
    items.emplace_back(name, value);
  }
  if (auto twice = DictionaryAttr::findDuplicate(items, /*isSorted=*/false))
    fault.damage() << "a dictionary holds " << twice->getName() << " twice";
  return make<DictionaryAttr>(context, items);
}

Attribute EntryReader::integerAttribute() {
  Type kind = type();
  if (!isa_and_present<IntegerType, IndexType>(kind))
    return nullptr;
  unsigned width =
      kind.isIndex() ? IndexType::kInternalStorageBitWidth : kind.getIntOrFloatBitWidth();
  // A few bytes could otherwise claim megabytes.
  constexpr unsigned kMostBits = 4096;
  if (width > kMostBits)
    return fault.refuse() << "an integer is wider than the limit of " << kMostBits << " bits",
           nullptr;
  return make<IntegerAttr>(kind, bits(width));
}

Attribute EntryReader::floatAttribute() {
  auto kind = type<FloatType>();
  return kind ? make<FloatAttr>(kind, floatBits(kind.getFloatSemantics())) : nullptr;
}

Attribute EntryReader::denseAttribute() {
  auto shaped = type<ShapedType>();
  StringRef data = blob();
  if (!ok() || !shaped.hasStaticShape())
    return nullptr;
  std::optional<int64_t> count = stablehlo::checkedProduct(shaped.getShape());
  Type element = shaped.getElementType();
  Attribute value;
  if (count && element.isInteger(1)) {
    value = makeBooleans(shaped, *count, data);
  } else if (uint64_t size = bytesPerElement(element);
             count && size && data.size() % size == 0 &&
             (data.size() == size || data.size() / size == *count)) {
    value = denseElements(shaped, {data.data(), data.size()});
  }
  if (!value)
    fault.damage() << data.size() << " bytes cannot be the elements of " << shaped;
  return value;
}

Type EntryReader::functionType() {
  SmallVector<Type> inputs = types(), results = types();
  return make<FunctionType>(context, inputs, results);
}

Type EntryReader::rankedTensorType(Attribute encoding) {
  SmallVector<int64_t> shape = signedVarints();
  return check<RankedTensorType>(ArrayRef(shape), type(), encoding);
}

Type EntryReader::plainType(ArrayRef<PlainType> known, uint64_t code) {
  for (const PlainType &row : known)
    if (row.code == code)
      return row.get(context);
  return unknown("type", code);
}

std::nullptr_t EntryReader::unknown(StringRef what, uint64_t code) {
  fault.damage() << "it holds an unknown " << what << " (code " << code << ")";
  return nullptr;
}

} // namespace hlokit::portable
