#include "hlokit/portable/write/Tables.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinTypes.h"

namespace hlokit::portable {
namespace {

bool isOfOtherDialect(Attribute attribute) {
  StringRef dialect = attribute.getDialect().getNamespace();
  return isa<OpaqueAttr>(attribute) || (dialect != "builtin" && dialect != "stablehlo");
}

/// Releases of MLIR differ in how they pack these, but all read them as a list in text.
bool isDenseBooleans(Attribute attribute) {
  auto dense = dyn_cast<DenseIntElementsAttr>(attribute);
  return dense && dense.getElementType().isInteger(1);
}

} // namespace

void RowWriter::writeAttribute(Attribute attribute) {
  pieces.push_back({Tables::Piece::Reference, tables.add(attribute, encoding)});
}

void RowWriter::writeOptionalAttribute(Attribute attribute) {
  if (!attribute)
    return writeVarInt(0);
  pieces.push_back({Tables::Piece::OptionalReference, tables.add(attribute, encoding)});
}

void RowWriter::writeType(Type type) {
  pieces.push_back({Tables::Piece::Reference, tables.add(type, encoding)});
}

void RowWriter::writeResourceHandle(const AsmDialectResourceHandle &) {
  needs.add(kNever, "with a resource in a location or a module attribute");
}

void RowWriter::writeVarInt(uint64_t value) { pieces.push_back({Tables::Piece::Varint, value}); }

void RowWriter::writeSignedVarInt(int64_t value) {
  writeVarInt(uint64_t(value) << 1 ^ value >> 63);
}

void RowWriter::writeAPIntWithKnownWidth(const APInt &value) {
  if (value.getBitWidth() <= 8)
    return pieces.push_back({Tables::Piece::Byte, value.getZExtValue()});
  if (value.getBitWidth() > 64)
    writeVarInt(value.getActiveWords());
  for (uint64_t word : ArrayRef(value.getRawData(), value.getActiveWords()))
    writeSignedVarInt(word);
}

void RowWriter::writeAPFloatWithKnownSemantics(const APFloat &value) {
  writeAPIntWithKnownWidth(value.bitcastToAPInt());
}

void RowWriter::writeOwnedString(StringRef text) {
  pieces.push_back({Tables::Piece::String, text.size(), text.data()});
}

void RowWriter::writeOwnedBlob(ArrayRef<char> blob) {
  writeVarInt(blob.size());
  pieces.push_back({Tables::Piece::Data, blob.size(), blob.data()});
}

void RowWriter::writeOwnedBool(bool value) { pieces.push_back({Tables::Piece::Byte, value}); }

void RowWriter::writeCopiedBlob(StringRef blob) {
  writeOwnedBlob(ArrayRef(blob.data(), blob.size()).copy(tables.allocator));
}

Tables::Tables(Version target, Needs &needs)
    : target(target), containerVersion(*target.getBytecodeVersion()), needs(needs),
      dialects{"builtin"} {}

RowId Tables::addRow(Table table, StringRef dialect, ArrayRef<Piece> pieces, bool isText) {
  unsigned index = llvm::find(dialects, dialect) - dialects.begin();
  if (index == dialects.size())
    dialects.push_back(dialect);
  rows.push_back({table, index, isText, pieces.copy(allocator)});
  return rows.size() - 1;
}

RowId Tables::addOpName(StringRef dialect, StringRef name) {
  auto [known, isNew] = opNames.try_emplace({dialect, name});
  if (isNew)
    known->second = addRow(OpNames, dialect, Piece{Piece::String, name.size(), name.data()});
  return known->second;
}

template <typename T>
RowId Tables::addEntry(T entry, Encoding encoding) {
  constexpr bool isType = std::is_same_v<T, Type>;
  constexpr Table table = isType ? Types : Attributes;
  RowWriter out(*this, encoding);
  if (encoding == Encoding::Wire) {
    writeWire(entry, out);
    return addRow(table, kWireDialect, out.pieces);
  }

  StringRef dialect = entry.getDialect().getNamespace();
  if (auto *encoder = dyn_cast<BytecodeDialectInterface>(&entry.getDialect())) {
    LogicalResult written = failure();
    if constexpr (isType)
      written = encoder->writeType(entry, out);
    else if (!isDenseBooleans(entry))
      written = encoder->writeAttribute(entry, out);
    if (succeeded(written))
      return addRow(table, dialect, out.pieces);
  }
  if (auto opaque = dyn_cast<std::conditional_t<isType, OpaqueType, OpaqueAttr>>(entry))
    dialect = opaque.getDialectNamespace();
  std::string printed;
  llvm::raw_string_ostream os(printed);
  AsmState state(entry.getContext(), OpPrintingFlags().printLargeElementsAttrWithHex(-1));
  entry.print(os, state);
  os << '\0';
  StringRef text = StringRef(printed).copy(allocator);
  return addRow(table, dialect, Piece{Piece::Data, text.size(), text.data()}, /*isText=*/true);
}

/// What is stored in place of an attribute that the target has no form for.
Attribute Tables::normalize(Attribute attribute, Encoding encoding) const {
  if (encoding == Encoding::Plain) {
    // Older readers fail on a range, and no program should need a newer one only for its sake.
    constexpr Version kRangesSince = {1, 9};
    if (auto range = dyn_cast<FileLineColRange>(attribute);
        range && target < kRangesSince && !isStrictFileLineColLoc(range))
      return FileLineColLoc::get(range.getFilename(), range.getStartLine(), range.getStartColumn());
    if (auto opaque = dyn_cast<OpaqueLoc>(attribute))
      return LocationAttr(opaque.getFallbackLocation());
    return attribute;
  }
  if (auto symbol = dyn_cast<FlatSymbolRefAttr>(attribute))
    return symbol.getAttr();
  if (auto array = dyn_cast<DenseArrayAttr>(attribute)) {
    auto type = RankedTensorType::get(array.size(), array.getElementType());
    if (auto booleans = dyn_cast<DenseBoolArrayAttr>(array))
      return DenseElementsAttr::get(type, booleans.asArrayRef());
    return DenseElementsAttr::getFromRawBuffer(type, array.getRawData());
  }
  return attribute;
}

RowId Tables::add(Attribute attribute, Encoding encoding) {
  std::pair key(attribute.getAsOpaquePointer(), unsigned(encoding));
  if (auto known = entries.find(key); known != entries.end())
    return known->second;
  if (encoding == Encoding::Wire && isOfOtherDialect(attribute)) {
    RowId id = add(attribute, Encoding::Plain);
    return entries[key] = id;
  }
  if (isa<UnitAttr>(attribute) && encoding == Encoding::Wire) {
    needs.unchangedSince = kFirstMixed;
    return target >= kFirstMixed ? add(attribute, Encoding::Plain)
                                 : add(BoolAttr::get(attribute.getContext(), true), encoding);
  }
  Attribute stored = normalize(attribute, encoding);
  RowId id = stored == attribute ? addEntry(attribute, encoding) : add(stored, encoding);
  return entries[key] = id;
}

RowId Tables::add(Type type, Encoding encoding) {
  std::pair key(type.getAsOpaquePointer(), unsigned(encoding));
  if (auto known = entries.find(key); known != entries.end())
    return known->second;
  RowId id = addEntry(type, encoding);
  return entries[key] = id;
}

RowId Tables::addApiVersion(IntegerAttr version) {
  auto [known, isNew] = apiVersions.try_emplace(version);
  if (isNew)
    known->second = addRow(Attributes, kWireDialect,
                           {{Piece::Varint, uint64_t(AttributeCode::CustomCallApiVersion)},
                            {Piece::Varint, version.getValue().getZExtValue()}});
  return known->second;
}

RowId Tables::addDictionary(ArrayRef<RowId> namesAndValues) {
  if (auto known = dictionaries.find(namesAndValues); known != dictionaries.end())
    return known->second;
  constexpr uint64_t kBuiltinDictionary = 1;
  SmallVector<Piece> pieces = {{Piece::Varint, kBuiltinDictionary},
                               {Piece::Varint, namesAndValues.size() / 2}};
  for (RowId id : namesAndValues)
    pieces.push_back({Piece::Reference, id});
  return dictionaries[namesAndValues.copy(allocator)] = addRow(Attributes, "builtin", pieces);
}

void Tables::use(RowId id) {
  Row &row = rows[id];
  if (row.uses++)
    return;
  row.number = used[row.table].size();
  used[row.table].push_back(id);
  for (const Piece &piece : row.pieces)
    if (piece.kind == Piece::Reference || piece.kind == Piece::OptionalReference)
      use(piece.value);
}

/// The most used rows get the shortest numbers. Among numbers of one length, each dialect's rows
/// stay together, starting with the dialect that ended the numbers before.
void Tables::assignNumbers(MutableArrayRef<RowId> ids) {
  auto renumber = [&](uint64_t start, uint64_t end, auto rank) {
    MutableArrayRef<RowId> band = ids.take_front(end).drop_front(start);
    llvm::sort(band, [&](RowId a, RowId b) {
      return std::pair(rank(rows[a]), rows[a].number) < std::pair(rank(rows[b]), rows[b].number);
    });
    for (RowId id : band)
      rows[id].number = start++;
  };
  renumber(0, ids.size(), [](const Row &row) { return -int64_t(row.uses); });
  for (uint64_t start = 0, end = 128; start < ids.size(); start = std::exchange(end, end * 128)) {
    unsigned leading = start ? rows[ids[start - 1]].dialect : 0;
    renumber(start, end,
             [&](const Row &row) { return row.dialect == leading ? 0 : row.dialect + 1; });
  }
}

void Tables::writeRuns(ArrayRef<RowId> ids, Bytes &out,
                       function_ref<void(const Row &)> writeRow) const {
  while (!ids.empty()) {
    unsigned dialect = rows[ids.front()].dialect;
    ArrayRef<RowId> run = ids.take_while([&](RowId id) { return rows[id].dialect == dialect; });
    out.varint(dialect);
    out.varint(run.size());
    for (RowId id : run)
      writeRow(rows[id]);
    ids = ids.drop_front(run.size());
  }
}

uint64_t Tables::stringNumber(StringRef text) {
  return strings.insert({llvm::CachedHashStringRef(text), strings.size()}).first->second;
}

void Tables::writePieces(const Row &row, Bytes &out) {
  for (auto [kind, value, text] : row.pieces) {
    switch (kind) {
    case Piece::Byte:
      out.byte(value);
      break;
    case Piece::Varint:
      out.varint(value);
      break;
    case Piece::Reference:
      out.varint(number(value));
      break;
    case Piece::OptionalReference:
      out.flagged(number(value), true);
      break;
    case Piece::String:
      out.varint(stringNumber({text, value}));
      break;
    case Piece::Data:
      out.append({text, value});
      break;
    }
  }
}

void Tables::writeRows(Bytes &file) {
  for (std::vector<RowId> &ids : used)
    assignNumbers(ids);

  Bytes names;
  auto writeName = [&](StringRef name, uint64_t flagSince, bool flag) {
    if (containerVersion >= flagSince)
      names.flagged(stringNumber(name), flag);
    else
      names.varint(stringNumber(name));
  };
  names.varint(dialects.size());
  for (StringRef dialect : dialects)
    writeName(dialect, bytecode::kDialectVersioning, /*flag: has a version*/ false);
  if (containerVersion >= bytecode::kElideUnknownBlockArgLocation)
    names.varint(used[OpNames].size());
  writeRuns(used[OpNames], names, [&](const Row &row) {
    writeName({row.pieces[0].text, row.pieces[0].value}, bytecode::kNativePropertiesEncoding,
              /*flag: is registered*/ true);
  });
  file.section(bytecode::Section::kDialect, names);

  Bytes sizes, data;
  sizes.varint(used[Attributes].size());
  sizes.varint(used[Types].size());
  for (Table table : {Attributes, Types}) {
    writeRuns(used[table], sizes, [&](const Row &row) {
      uint64_t start = data.size();
      writePieces(row, data);
      sizes.flagged(data.size() - start, !row.isText);
    });
  }
  file.section(bytecode::Section::kAttrTypeOffset, sizes);
  file.section(bytecode::Section::kAttrType, data);
}

void Tables::writeStrings(Bytes &file) const {
  Bytes out;
  out.varint(strings.size());
  for (const auto &[text, number] : llvm::reverse(strings))
    out.varint(text.size() + 1);
  for (const auto &[text, number] : strings) {
    out.append(text.val());
    out.byte(0);
  }
  file.section(bytecode::Section::kString, out);
}

} // namespace hlokit::portable
