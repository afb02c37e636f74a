#include "hlokit/portable/read/OpReader.h"

#include "hlokit/portable/Fields.h"
#include "hlokit/portable/read/Foreign.h"
#include "hlokit/support/Limits.h"
#include "mlir/Bytecode/Encoding.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace hlokit::portable {
namespace {

namespace Has = bytecode::OpEncodingMask;

class OpReader {
public:
  OpReader(const Container &container, Fault &fault)
      : container(container), fault(fault), entries(container, fault), context(entries.context),
        names(container.opNames.size()), unclaimed(container.ops.size()) {}

  OwningOpRef<ModuleOp> read() {
    OwningOpRef<ModuleOp> wrapper = ModuleOp::create(fault.file);
    EntryReader in(container.ops, entries, fault);
    Scope scope;
    readBlock(in, *wrapper->getBody(), scope, {});
    in.expectEnd("the ops");
    if (fault)
      return nullptr;
    if (!llvm::hasSingleElement(*wrapper->getBody()) || !isa<ModuleOp>(wrapper->front()))
      return wrapper;
    auto module = cast<ModuleOp>(wrapper->front());
    module->remove();
    return module;
  }

private:
  struct Name {
    OperationName name;
    /// Null unless it is an op of an artifact.
    const WireOp *wire;
    bool wasRegistered;
  };

  /// The values that a region can see, by number. It defines those from `next` on.
  struct Scope {
    std::vector<Value> values;
    size_t next = 0;
  };

  const Name *readName(Cursor &in) {
    uint64_t index = in.varint();
    std::optional<Name> *known = in.pick(names, index, "op name");
    if (!known || *known)
      return known ? &**known : nullptr;

    auto [dialect, name, wasRegistered] = container.opNames[index];
    std::string fullName = name.empty() ? dialect.str() : (dialect + "." + name).str();
    const WireOp *wire = dialect == kWireDialect ? findWireOp(name) : nullptr;
    if (dialect != kWireDialect)
      entries.dialect(dialect, /*isNeeded=*/false);
    else if (!wire)
      fault.damage() << "it holds the unknown op " << StringAttr::get(context, fullName);
    if (fault)
      return nullptr;
    OperationName opName(wire ? wire->opName : fullName, context);
    return &known->emplace(Name{opName, wire, wasRegistered});
  }

  Location readLocation(EntryReader &in) {
    auto location = in.attribute<LocationAttr>();
    return location ? Location(location) : fault.file;
  }

  /// Counts that are promised ahead of their items must, all together, fit in the file.
  size_t claim(uint64_t count) {
    if (count > unclaimed)
      return fault.damage() << "a count is too large: " << count, 0;
    unclaimed -= count;
    return count;
  }

  void define(Scope &scope, ValueRange values) {
    for (Value value : values) {
      Value *slot = scope.next < scope.values.size() ? &scope.values[scope.next++] : nullptr;
      if (!slot)
        return void(fault.damage() << "a region defines more values than it declares");
      if (*slot)
        slot->replaceAllUsesWith(value);
      *slot = value;
    }
  }

  Value readOperand(Cursor &in, Scope &scope) {
    Value *slot = in.pick(scope.values, in.varint(), "value");
    if (slot && !*slot)
      *slot = notYetDefined.addArgument(NoneType::get(context), fault.file);
    return slot ? *slot : nullptr;
  }

  /// The order of a value's uses has no meaning in a program.
  static void skipUseOrders(Cursor &in, size_t valueCount) {
    for (size_t orders = valueCount > 1 ? in.count() : 1; orders-- && in.ok();) {
      if (valueCount > 1)
        in.varint();
      for (size_t uses = in.bounded(in.flagged().first); uses-- && in.ok();)
        in.varint();
    }
  }

  /// The row that holds an op's properties, which ops share.
  std::optional<EntryReader> openProperties(Cursor &in, uint64_t index) {
    const StringRef *bytes = in.pick(container.properties, index, "set of properties");
    return bytes ? std::optional(EntryReader(*bytes, entries, fault)) : std::nullopt;
  }

  /// Splits what an artifact holds for an op into its own attributes, and those that `rest` keeps.
  NamedAttrList readFields(EntryReader &in, const Name &name, std::optional<uint64_t> properties,
                           NamedAttrList &rest) {
    auto emitError = [&] { return fault.damage() << "in '" << name.name.getStringRef() << "', "; };
    std::optional<EntryReader> stored = properties ? openProperties(in, *properties) : std::nullopt;
    SmallVector<Attribute, 20> values(name.wire->slotsInRow);
    for (const WireOp::Position &position : name.wire->layout) {
      values[position.slot] = stored ? stored->attribute() : rest.erase(position.name);
      if (!values[position.slot])
        emitError() << "attribute '" << position.name << "' is missing";
    }
    if (stored)
      stored->expectEnd("the properties of an op");
    NamedAttrList fields;
    if (!fault && succeeded(joinFields(*name.wire->row, values, fields, emitError)))
      std::ignore = name.name.verifyInherentAttrs(fields, emitError);
    return fields;
  }

  void readAttributes(EntryReader &in, const Name &name, uint8_t parts, OperationState &state,
                      ArrayRef<NamedAttribute> &fields) {
    if (parts & Has::kHasAttrs)
      if (auto dictionary = in.attribute<DictionaryAttr>())
        state.attributes = NamedAttrList(dictionary);
    std::optional<uint64_t> properties;
    if (parts & Has::kHasProperties)
      properties = in.varint();

    if (name.wire && properties) {
      auto [known, isNew] =
          sharedFields.try_emplace({name.wire, std::min<uint64_t>(*properties, UINT32_MAX)});
      if (isNew)
        known->second = readFields(in, name, properties, state.attributes);
      fields = known->second;
    } else if (name.wire && !name.wire->layout.empty()) {
      ownFields = readFields(in, name, std::nullopt, state.attributes);
      fields = ownFields;
    } else if (auto stored = properties ? openProperties(in, *properties) : std::nullopt) {
      if (name.wasRegistered)
        readProperties(*stored, state);
      else
        state.propertiesAttr = stored->attribute();
      stored->expectEnd("the properties of an op");
    }
    // An op would silently drop an attribute of its own that is of the wrong kind.
    if (!state.attributes.empty())
      std::ignore =
          state.name.verifyInherentAttrs(state.attributes, [&] { return fault.damage(); });
  }

  /// An artifact has one between an op of Shardy and a versioned one, whose types we read alike.
  bool isCastBetweenEncodings(OperationState &state) const {
    return state.name == conversionCast && isVersioned && state.regions.empty() &&
           state.operands.size() == 1 && state.operands[0].getParentBlock() != &notYetDefined &&
           ArrayRef(state.types) == ArrayRef(state.operands[0].getType());
  }

  void readOp(EntryReader &in, Block &block, Scope &scope, ArrayRef<Block *> blocks) {
    const Name *name = readName(in);
    if (!name)
      return;
    uint8_t parts = in.byte();
    OperationState state(readLocation(in), name->name);
    if (name->wire && name->wire->row->name == "return" && isa<func::FuncOp>(block.getParentOp()))
      state.name = funcReturn;
    ArrayRef<NamedAttribute> fields;
    readAttributes(in, *name, parts, state, fields);

    auto forEach = [&](uint8_t part, auto readItem) {
      for (size_t left = parts & part ? in.count() : 0; left-- && in.ok();)
        readItem();
    };
    forEach(Has::kHasResults, [&] { state.types.push_back(in.type()); });
    forEach(Has::kHasOperands, [&] { state.operands.push_back(readOperand(in, scope)); });
    forEach(Has::kHasSuccessors, [&] {
      if (Block *const *successor = in.pick(blocks, in.varint(), "block"))
        state.successors.push_back(*successor);
    });
    if (parts & Has::kHasUseListOrders)
      skipUseOrders(in, state.types.size());
    auto [regionCount, isIsolated] =
        parts & Has::kHasInlineRegions ? in.flagged() : std::pair<uint64_t, bool>();
    state.regions.resize(claim(regionCount));
    if (fault)
      return;

    if (isCastBetweenEncodings(state))
      return define(scope, state.operands);

    Attribute rawProperties = std::exchange(state.propertiesAttr, nullptr);
    Operation *op = Operation::create(state);
    block.push_back(op);
    for (NamedAttribute field : fields)
      op->setInherentAttr(field.getName(), field.getValue());
    if (rawProperties)
      std::ignore = op->setPropertiesFromAttribute(rawProperties, [&] { return fault.damage(); });
    define(scope, op->getResults());
    if (regionCount)
      readRegions(in, op, scope, isIsolated);
  }

  void readRegions(EntryReader &in, Operation *op, Scope &outer, bool isIsolated) {
    // The module that holds a text's ops needs no brackets there.
    if (depth > kMostNesting)
      return void(fault.refuse() << kNestingRefusal << kMostNesting);
    llvm::SaveAndRestore deeper(depth, depth + 1);
    std::optional<EntryReader> own;
    if (isIsolated && container.version >= bytecode::kLazyLoading) {
      auto [id, bytes] = in.section(container.file);
      if (id != bytecode::Section::kIR)
        fault.damage() << "the regions of an op are missing";
      own.emplace(bytes, entries, fault);
    }
    Scope inner;
    for (Region &region : op->getRegions())
      readRegion(own ? *own : in, region, isIsolated ? inner : outer);
    if (own)
      own->expectEnd("the regions of an op");
  }

  void readRegion(EntryReader &in, Region &region, Scope &scope) {
    SmallVector<Block *, 1> blocks(claim(in.varint()));
    if (blocks.empty())
      return;
    for (Block *&block : blocks)
      block = &region.emplaceBlock();
    size_t visible = scope.values.size();
    llvm::SaveAndRestore next(scope.next, visible);
    scope.values.resize(visible + claim(in.varint()));
    for (Block *block : blocks)
      readBlock(in, *block, scope, blocks);
    if (scope.next != scope.values.size())
      fault.damage() << "a region defines fewer values than it declares";
    scope.values.resize(visible);
  }

  void readBlock(EntryReader &in, Block &block, Scope &scope, ArrayRef<Block *> blocks) {
    auto [opCount, hasArguments] = in.flagged();
    if (hasArguments) {
      for (size_t left = in.count(); left-- && in.ok();) {
        auto [index, hasLocation] = container.version >= bytecode::kElideUnknownBlockArgLocation
                                        ? in.flagged()
                                        : std::pair(in.varint(), true);
        if (Type type = entries.type(in, index))
          block.addArgument(type, hasLocation ? readLocation(in) : UnknownLoc::get(context));
      }
      define(scope, block.getArguments());
      if (container.version >= bytecode::kUseListOrdering && in.byte())
        skipUseOrders(in, block.getNumArguments());
    }
    for (size_t left = in.bounded(opCount); left-- && in.ok();)
      readOp(in, block, scope, blocks);
  }

  const Container &container;
  Fault &fault;
  Entries entries;
  MLIRContext *context;
  const OperationName funcReturn{func::ReturnOp::getOperationName(), context};
  const OperationName conversionCast{UnrealizedConversionCastOp::getOperationName(), context};
  const bool isVersioned = llvm::is_contained(container.dialects, kWireDialect);
  std::vector<std::optional<Name>> names;
  DenseMap<std::pair<const WireOp *, uint64_t>, NamedAttrList> sharedFields;
  NamedAttrList ownFields;
  /// Its arguments stand in for values that are used before their definition.
  Block notYetDefined;
  uint64_t unclaimed;
  int depth = 0;
};

} // namespace

OwningOpRef<ModuleOp> readOps(const Container &container, Fault &fault) {
  return OpReader(container, fault).read();
}

} // namespace hlokit::portable
