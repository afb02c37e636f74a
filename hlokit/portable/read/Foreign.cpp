#include "hlokit/portable/read/Foreign.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/SymbolTable.h"

namespace hlokit::portable {
namespace {

class Adapter final : public DialectBytecodeReader {
public:
  explicit Adapter(EntryReader &in, SmallVector<size_t> missingAttributes = {})
      : in(in), missingAttributes(std::move(missingAttributes)) {}

  InFlightDiagnostic emitError(const Twine &message) const override {
    return in.fault.damage() << message;
  }
  FailureOr<const DialectVersion *> getDialectVersion(StringRef) const override {
    return failure();
  }
  MLIRContext *getContext() const override { return in.context; }
  uint64_t getBytecodeVersion() const override { return in.entries.container.version; }

  LogicalResult readAttribute(Attribute &result) override {
    ++attributesRead;
    return set(result, in.attribute());
  }
  LogicalResult readOptionalAttribute(Attribute &result) override {
    bool isMissing = llvm::is_contained(missingAttributes, attributesRead++);
    return set(result, isMissing ? nullptr : in.optionalAttribute());
  }
  LogicalResult readType(Type &result) override { return set(result, in.type()); }
  LogicalResult readSignedVarInt(int64_t &result) override {
    return set(result, in.signedVarint());
  }
  LogicalResult readString(StringRef &result) override { return set(result, in.string()); }
  LogicalResult readBool(bool &result) override { return set(result, in.byte() != 0); }

  LogicalResult readVarInt(uint64_t &result) override {
    // MLIR reserves memory for any count before it reads the items. The dialects that we load store
    // only counts and small codes as unsigned numbers.
    result = in.varint();
    if (result > std::max<uint64_t>(in.entries.container.file.size(), 1 << 20))
      return emitError("a count is too large: ") << result;
    return success(in.ok());
  }

  LogicalResult readBlob(ArrayRef<char> &result) override {
    StringRef bytes = in.blob();
    return set(result, ArrayRef(bytes.data(), bytes.size()));
  }

  FailureOr<APInt> readAPIntWithKnownWidth(unsigned width) override {
    APInt value = in.bits(width);
    if (!in.ok())
      return failure();
    return value;
  }

  FailureOr<APFloat> readAPFloatWithKnownSemantics(const llvm::fltSemantics &semantics) override {
    APFloat value = in.floatBits(semantics);
    if (!in.ok())
      return failure();
    return value;
  }

private:
  FailureOr<AsmDialectResourceHandle> readResourceHandle() override {
    return emitError("only builtin attributes may refer to resources");
  }

  template <typename T>
  LogicalResult set(T &result, T value) {
    result = value;
    return success(in.ok());
  }

  EntryReader &in;
  SmallVector<size_t> missingAttributes;
  size_t attributesRead = 0;
};

/// Properties are stored in the order of their names, with no count, and older writers lack some.
/// This gives the positions of those that `record` lacks.
SmallVector<size_t> findMissingAttributes(OperationName op, Cursor record) {
  constexpr std::pair<StringRef, StringRef> kAdded[] = {
      {"chlo.top_k", "is_stable"},
      {"sdy.all_reduce", "reduction_op"},
      {"sdy.reduce_scatter", "reduction_op"},
      {"stablehlo.collective_broadcast", "has_dynamic_root"},
      {"stablehlo.custom_call", "result_tilings"},
      {"stablehlo.dot_general", "block_scaling_config"},
      {"stablehlo.dot_general", "sparsity_config"}};
  SmallVector<size_t> positions;
  for (auto [name, added] : kAdded)
    if (name == op.getStringRef())
      positions.push_back(llvm::count_if(
          op.getAttributeNames(), [&](StringAttr other) { return other.getValue() < added; }));
  if (positions.empty())
    return positions;
  size_t stored = 0;
  for (; record.hasMore(); ++stored)
    record.varint();
  if (stored + positions.size() != op.getAttributeNames().size())
    positions.clear();
  return positions;
}

const BytecodeDialectInterface *findDecoder(EntryReader &in, StringRef name) {
  Dialect *dialect = in.entries.dialect(name, /*isNeeded=*/true);
  auto *decoder = dyn_cast_if_present<BytecodeDialectInterface>(dialect);
  if (!decoder)
    in.fault.refuse() << "this bytecode stores the '" << name
                      << "' dialect in a private encoding, which may change with each release; "
                         "save the program as a portable artifact or as text";
  return decoder;
}

/// The quant dialect decodes its types without checking them.
LogicalResult verifyQuantized(Type type, function_ref<InFlightDiagnostic()> emitError) {
  using namespace quant;
  if (auto t = dyn_cast<AnyQuantizedType>(type))
    return t.verifyInvariants(emitError, t.getFlags(), t.getStorageType(), t.getExpressedType(),
                              t.getStorageTypeMin(), t.getStorageTypeMax());
  if (auto t = dyn_cast<CalibratedQuantizedType>(type))
    return t.verifyInvariants(emitError, t.getExpressedType(), t.getMin(), t.getMax());
  if (auto t = dyn_cast<UniformQuantizedType>(type))
    return t.verifyInvariants(emitError, t.getFlags(), t.getStorageType(), t.getExpressedType(),
                              t.getScale(), t.getZeroPoint(), t.getStorageTypeMin(),
                              t.getStorageTypeMax());
  if (auto t = dyn_cast<UniformQuantizedPerAxisType>(type))
    return t.verifyInvariants(emitError, t.getFlags(), t.getStorageType(), t.getExpressedType(),
                              t.getScales(), t.getZeroPoints(), t.getQuantizedDimension(),
                              t.getStorageTypeMin(), t.getStorageTypeMax());
  if (auto t = dyn_cast<UniformQuantizedSubChannelType>(type))
    return t.verifyInvariants(emitError, t.getFlags(), t.getStorageType(), t.getExpressedType(),
                              t.getScales(), t.getZeroPoints(), t.getQuantizedDimensions(),
                              t.getBlockSizes(), t.getStorageTypeMin(), t.getStorageTypeMax());
  return success();
}

} // namespace

Attribute readForeignAttribute(EntryReader &in, StringRef dialect) {
  Adapter adapter(in);
  const BytecodeDialectInterface *decoder = findDecoder(in, dialect);
  return decoder ? decoder->readAttribute(adapter) : nullptr;
}

Type readForeignType(EntryReader &in, StringRef dialect) {
  Adapter adapter(in);
  const BytecodeDialectInterface *decoder = findDecoder(in, dialect);
  Type type = decoder ? decoder->readType(adapter) : nullptr;
  return type && succeeded(verifyQuantized(type, [&] { return in.fault.damage(); })) ? type
                                                                                     : nullptr;
}

void readProperties(EntryReader &in, OperationState &state) {
  Adapter adapter(in, findMissingAttributes(state.name, in));
  auto *decoder = state.name.getInterface<BytecodeOpInterface>();
  if (!decoder || failed(decoder->readProperties(adapter, state)))
    in.fault.damage() << "the properties of " << state.name.getIdentifier() << " are invalid";
  // MLIR 24 gives symbols one more property, which producers of StableHLO leave out.
  else if (in.hasMore() && state.name.hasInterface<SymbolOpInterface>() && in.optionalAttribute())
    in.fault.damage() << state.name.getIdentifier() << " has a property that MLIR 22 lacks";
}

} // namespace hlokit::portable
