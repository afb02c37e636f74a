// Shardy's attributes in MLIR bytecode, and so in artifacts. The decoder trusts nothing.

#include "hlokit/sdy/Meshes.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::sdy {
namespace {

enum class SdyCode : uint64_t {
  ManualAxes,
  MeshAxis,
  Mesh,
  SubAxisInfo,
  AxisRef,
  DimensionSharding,
  Sharding,
  Shardings,
  DimMapping,
  TensorMapping,
  Rule,
  AxisRefList,
  AxesPerDimension,
  AllToAllParam,
  AllToAllParams,
  ShardingWithSums,
  ShardingsWithUnreduced,
  ShardingWithReduction,
};

/// After a failure, which has been reported, it reads nothing more and builds only nulls.
class Decoder {
public:
  explicit Decoder(DialectBytecodeReader &reader) : reader(reader) {}

  Attribute decode() {
    using enum SdyCode;
    switch (auto code = SdyCode(read<uint64_t>(&Reader::readVarInt))) {
    case ManualAxes:
      return make<ManualAxesAttr>(attributes<StringAttr>());
    case MeshAxis: {
      auto name = read<StringRef>(&Reader::readString);
      int64_t size = number();
      ok = ok && succeeded(MeshAxisAttr::verify([&] { return reader.emitError(); }, name, size));
      return make<MeshAxisAttr>(name, size);
    }
    case Mesh: {
      SmallVector<MeshAxisAttr> axes = attributes<MeshAxisAttr>();
      SmallVector<int64_t> ids = numbers();
      return ok ? makeMesh([&] { return reader.emitError(); }, reader.getContext(), axes, ids)
                : nullptr;
    }
    case SubAxisInfo: {
      int64_t before = number();
      return make<SubAxisInfoAttr>(before, number());
    }
    case AxisRef: {
      auto name = read<StringRef>(&Reader::readString);
      SubAxisInfoAttr part;
      ok = ok && succeeded(reader.readOptionalAttribute(part));
      return make<AxisRefAttr>(name, part);
    }
    case DimensionSharding:
      return dimension();
    case Sharding:
    case ShardingWithSums:
    case ShardingWithReduction:
      return sharding(code);
    case Shardings:
    case ShardingsWithUnreduced:
      return make<TensorShardingPerValueAttr>(attributes<TensorShardingAttr>());
    case DimMapping: {
      SmallVector<int64_t> own = factors();
      expect(!own.empty(), "a dimension of a sharding rule has no factor");
      return make<DimMappingAttr>(own);
    }
    case TensorMapping:
      return make<TensorMappingAttr>(attributes<DimMappingAttr>());
    case Rule:
      return rule();
    case AxisRefList:
      return make<AxisRefListAttr>(attributes<AxisRefAttr>());
    case AxesPerDimension:
      return make<ListOfAxisRefListsAttr>(attributes<AxisRefListAttr>());
    case AllToAllParam: {
      SmallVector<AxisRefAttr> axes = attributes<AxisRefAttr>();
      int64_t from = number();
      return make<AllToAllParamAttr>(axes, from, number());
    }
    case AllToAllParams:
      return make<AllToAllParamListAttr>(attributes<AllToAllParamAttr>());
    }
    expect(false, "it holds an unknown sdy attribute");
    return nullptr;
  }

private:
  using Reader = DialectBytecodeReader;

  Attribute dimension() {
    SmallVector<AxisRefAttr> axes = attributes<AxisRefAttr>();
    bool isClosed = read<bool>(&Reader::readBool);
    // A priority above a flag. Our reader holds unsigned numbers to the size of a count, so this is
    // read as signed, which takes the flag for the sign.
    int64_t stored = number();
    return make<DimensionShardingAttr>(axes, isClosed,
                                       stored < 0 ? std::optional(~stored) : std::nullopt);
  }

  Attribute sharding(SdyCode code) {
    auto mesh = read<Attribute>(&Reader::readAttribute);
    expect(isa_and_present<MeshAttr, FlatSymbolRefAttr>(mesh), "a sharding has no mesh");
    SmallVector<DimensionShardingAttr> dimensions = attributes<DimensionShardingAttr>();
    SmallVector<AxisRefAttr> replicated = attributes<AxisRefAttr>(), unreduced;
    if (code != SdyCode::Sharding)
      unreduced = attributes<AxisRefAttr>();
    uint64_t reduction = code == SdyCode::ShardingWithReduction ? number() : 0;
    expect(reduction <= getMaxEnumValForReductionOp(), "a sharding has an unknown reduction");
    return make<TensorShardingAttr>(mesh, dimensions, replicated, unreduced,
                                    ReductionOp(unreduced.empty() ? 0 : reduction));
  }

  Attribute rule() {
    SmallVector<int64_t> sizes = numbers();
    SmallVector<TensorMappingAttr> operands = attributes<TensorMappingAttr>(),
                                   results = attributes<TensorMappingAttr>();
    SmallVector<int64_t> reduced = factors(), replicated = factors(), permuted = factors(),
                         blocked = factors();
    return make<OpShardingRuleAttr>(sizes, operands, results, reduced, replicated, permuted,
                                    blocked, read<bool>(&Reader::readBool));
  }

  void expect(bool holds, StringRef fault) {
    if (ok && !holds)
      ok = succeeded(reader.emitError(fault));
  }

  template <typename T>
  T read(LogicalResult (Reader::*method)(T &)) {
    T value{};
    ok = ok && succeeded((reader.*method)(value));
    return value;
  }

  int64_t number() { return read<int64_t>(&Reader::readSignedVarInt); }

  SmallVector<int64_t> numbers() {
    SmallVector<int64_t> items;
    for (auto left = read<uint64_t>(&Reader::readVarInt); ok && left; --left)
      items.push_back(number());
    return items;
  }

  SmallVector<int64_t> factors() {
    SmallVector<int64_t> items = numbers();
    expect(llvm::all_of(items, llvm::isUInt<31>), "a sharding rule has an invalid factor");
    return items;
  }

  template <typename T>
  SmallVector<T> attributes() {
    SmallVector<T> items;
    for (auto left = read<uint64_t>(&Reader::readVarInt); ok && left; --left) {
      items.push_back(dyn_cast_if_present<T>(read<Attribute>(&Reader::readAttribute)));
      expect(bool(items.back()), "a part of an sdy attribute is of the wrong kind");
    }
    return items;
  }

  template <typename T, typename... Parts>
  Attribute make(const Parts &...parts) {
    return ok ? T::get(reader.getContext(), parts...) : nullptr;
  }

  Reader &reader;
  bool ok = true;
};

class Encoder {
public:
  explicit Encoder(DialectBytecodeWriter &writer) : writer(writer) {}

  /// Fails for the traces of propagation, which are then stored as text.
  LogicalResult encode(Attribute attribute) {
    using enum SdyCode;
    return TypeSwitch<Attribute, LogicalResult>(attribute)
        .Case([&](ManualAxesAttr a) { return row(ManualAxes, a.getValue()); })
        .Case([&](MeshAxisAttr a) { return row(MeshAxis, a.getName(), a.getSize()); })
        .Case([&](MeshAttr a) { return row(Mesh, a.getAxes(), a.getDeviceIds()); })
        .Case([&](SubAxisInfoAttr a) { return row(SubAxisInfo, a.getPreSize(), a.getSize()); })
        .Case([&](AxisRefAttr a) { return row(AxisRef, a.getName(), a.getSubAxisInfo()); })
        .Case([&](DimensionShardingAttr a) {
          return row(DimensionSharding, a.getAxes(), a.getIsClosed(), a.getPriority());
        })
        .Case([&](TensorShardingAttr a) { return sharding(a); })
        .Case([&](TensorShardingPerValueAttr a) {
          bool isPlain = llvm::all_of(a.getShardings(), [](TensorShardingAttr each) {
            return each.getUnreducedAxes().empty();
          });
          return row(isPlain ? Shardings : ShardingsWithUnreduced, a.getShardings());
        })
        .Case([&](DimMappingAttr a) { return row(DimMapping, a.getFactorIndices()); })
        .Case([&](TensorMappingAttr a) { return row(TensorMapping, a.getDimMappings()); })
        .Case([&](OpShardingRuleAttr a) {
          return row(Rule, a.getFactorSizes(), a.getOperandMappings(), a.getResultMappings(),
                     a.getReductionFactors(), a.getNeedReplicationFactors(),
                     a.getPermutationFactors(), a.getBlockedPropagationFactors(),
                     a.getIsCustomRule());
        })
        .Case([&](AxisRefListAttr a) { return row(AxisRefList, a.getValue()); })
        .Case([&](ListOfAxisRefListsAttr a) { return row(AxesPerDimension, a.getValue()); })
        .Case([&](AllToAllParamAttr a) {
          return row(AllToAllParam, a.getAxes(), a.getSrcDim(), a.getTgtDim());
        })
        .Case([&](AllToAllParamListAttr a) { return row(AllToAllParams, a.getValue()); })
        .Default(failure());
  }

private:
  /// In the oldest form that can hold it.
  LogicalResult sharding(TensorShardingAttr a) {
    auto start = [&](SdyCode code, auto... rest) {
      return row(code, a.getMeshOrRef(), a.getDimShardings(), a.getReplicatedAxes(), rest...);
    };
    if (a.getUnreducedAxes().empty())
      return start(SdyCode::Sharding);
    if (a.getReductionOp() == ReductionOp::SUM)
      return start(SdyCode::ShardingWithSums, a.getUnreducedAxes());
    return start(SdyCode::ShardingWithReduction, a.getUnreducedAxes(), int64_t(a.getReductionOp()));
  }

  template <typename... Fields>
  LogicalResult row(SdyCode code, Fields... fields) {
    writer.writeVarInt(uint64_t(code));
    (write(fields), ...);
    return success();
  }

  void write(bool flag) { writer.writeOwnedBool(flag); }
  void write(int64_t number) { writer.writeSignedVarInt(number); }
  void write(StringRef text) { writer.writeOwnedString(text); }
  void write(Attribute attribute) { writer.writeAttribute(attribute); }
  void write(SubAxisInfoAttr part) { writer.writeOptionalAttribute(part); }
  void write(std::optional<int64_t> priority) {
    writer.writeVarIntWithFlag(priority.value_or(0), priority.has_value());
  }
  template <typename T>
  void write(ArrayRef<T> items) {
    writer.writeList(items, [&](T item) { write(item); });
  }

  DialectBytecodeWriter &writer;
};

struct SdyBytecode : BytecodeDialectInterface {
  explicit SdyBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  Attribute readAttribute(DialectBytecodeReader &reader) const final {
    return Decoder(reader).decode();
  }
  LogicalResult writeAttribute(Attribute attribute, DialectBytecodeWriter &writer) const final {
    return Encoder(writer).encode(attribute);
  }
};

} // namespace

void SdyDialect::registerBytecode() { addInterfaces<SdyBytecode>(); }

} // namespace mlir::sdy
