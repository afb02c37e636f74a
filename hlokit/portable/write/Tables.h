#pragma once

#include "hlokit/portable/write/Bytes.h"
#include "hlokit/portable/write/Needs.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "llvm/ADT/CachedHashString.h"
#include "llvm/ADT/MapVector.h"

namespace hlokit::portable {

/// A row of one of the tables.
using RowId = unsigned;
constexpr RowId kNoRow = -1;

/// Locations, a module's attributes and what belongs to other dialects are stored as any MLIR
/// bytecode would, and all else in the versioned encoding. The same string or type can be in a file
/// both ways.
enum class Encoding { Plain, Wire };

/// The op names, attributes, types and strings of an artifact. Rows are first added, then counted,
/// and then numbered as MLIR's writer would, so that the bytes are the same as other tools give.
///
/// For `%0 = stablehlo.add %a, %a : tensor<2xf32>`, adding the type gives two rows, its parts
/// first:
///
///   id  table  pieces                                      uses  number
///    0  Types  code of f32                                  1      1
///    1  Types  code of a ranked tensor, rank 1, 2, -> id 0  2      0
///
/// `%a` and `%0` each use row 1, and its first use counts one for row 0. The most used row gets the
/// lowest number, and so the shortest varint. Only then can `-> id 0` be written, as the number 1.
/// A row that was added but never used, such as a default that the target omits, is not stored.
class Tables {
public:
  Tables(Version target, Needs &needs);

  RowId addOpName(StringRef dialect, StringRef name);
  RowId add(Attribute attribute, Encoding encoding);
  RowId add(Type type, Encoding encoding);
  RowId addApiVersion(IntegerAttr version);
  /// A plain dictionary of rows in either encoding: a name, then its value, and so on.
  RowId addDictionary(ArrayRef<RowId> namesAndValues);

  /// Counts a use. Only rows that are used are stored.
  void use(RowId id);

  /// Numbers the rows, and writes the sections that hold them.
  void writeRows(Bytes &file);
  uint64_t number(RowId id) const { return rows[id].number; }
  void writeStrings(Bytes &file) const;

  const Version target;
  const uint64_t containerVersion;

private:
  friend class RowWriter;

  enum Table { OpNames, Attributes, Types, kTableCount };

  /// A piece of a row. References cannot be encoded before all rows have their numbers.
  struct Piece {
    enum Kind { Byte, Varint, Reference, OptionalReference, String, Data } kind;
    uint64_t value;
    const char *text = nullptr;
  };

  struct Row {
    Table table;
    unsigned dialect;
    bool isText;
    ArrayRef<Piece> pieces;
    uint64_t uses = 0, number = 0;
  };

  RowId addRow(Table table, StringRef dialect, ArrayRef<Piece> pieces, bool isText = false);
  template <typename T>
  RowId addEntry(T entry, Encoding encoding);
  Attribute normalize(Attribute attribute, Encoding encoding) const;
  void assignNumbers(MutableArrayRef<RowId> ids);
  void writeRuns(ArrayRef<RowId> ids, Bytes &out, function_ref<void(const Row &)> writeRow) const;
  void writePieces(const Row &row, Bytes &out);
  uint64_t stringNumber(StringRef text);

  Needs &needs;
  llvm::BumpPtrAllocator allocator;
  std::vector<Row> rows;
  std::array<std::vector<RowId>, kTableCount> used;
  SmallVector<StringRef> dialects;
  llvm::MapVector<llvm::CachedHashStringRef, uint64_t> strings;
  DenseMap<std::pair<const void *, unsigned>, RowId> entries;
  DenseMap<Attribute, RowId> apiVersions;
  DenseMap<ArrayRef<RowId>, RowId> dictionaries;
  DenseMap<std::pair<StringRef, StringRef>, RowId> opNames;
};

/// Records the pieces of one attribute or type.
class RowWriter final : public DialectBytecodeWriter {
public:
  RowWriter(Tables &tables, Encoding encoding)
      : needs(tables.needs), tables(tables), encoding(encoding) {}

  void writeAttribute(Attribute attribute) override;
  void writeOptionalAttribute(Attribute attribute) override;
  void writeType(Type type) override;
  void writeResourceHandle(const AsmDialectResourceHandle &resource) override;
  void writeVarInt(uint64_t value) override;
  void writeSignedVarInt(int64_t value) override;
  void writeAPIntWithKnownWidth(const APInt &value) override;
  void writeAPFloatWithKnownSemantics(const APFloat &value) override;
  void writeOwnedString(StringRef text) override;
  void writeOwnedBlob(ArrayRef<char> blob) override;
  void writeOwnedBool(bool value) override;
  int64_t getBytecodeVersion() const override { return tables.containerVersion; }
  FailureOr<const DialectVersion *> getDialectVersion(StringRef) const override {
    return failure();
  }

  /// A blob that its caller does not keep.
  void writeCopiedBlob(StringRef blob);

  Needs &needs;

private:
  friend class Tables;

  Tables &tables;
  Encoding encoding;
  SmallVector<Tables::Piece, 8> pieces;
};

/// These add what the entry needs to `out.needs`, which is kNever if it has no encoding.
void writeWire(Attribute attribute, RowWriter &out);
void writeWire(Type type, RowWriter &out);

} // namespace hlokit::portable
