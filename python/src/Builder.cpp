#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Erase.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "python/src/Module.h"

#include <map>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
namespace nb = nanobind;

namespace hlokit::python {
namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
/// A tensor type with the bytes of all its elements, or of one that fills it.
using Elements = std::pair<std::string, Bytes>;
using Attributes = std::map<std::string, std::variant<std::string, Elements>>;
using TypeNames = std::vector<std::string>;
using Handles = std::vector<size_t>;

bool takesOperandCount(OperationName name, size_t count) {
  if (name.hasTrait<OpTrait::OneOperand>())
    return count == 1;
  if (name.hasTrait<OpTrait::NOperands<2>::Impl>() || name.hasTrait<OpTrait::NOperands<3>::Impl>())
    return count == (name.hasTrait<OpTrait::NOperands<2>::Impl>() ? 2 : 3);
  return count > 0 || name.hasTrait<OpTrait::ZeroOperands>() ||
         name.hasTrait<OpTrait::VariadicOperands>();
}

LogicalResult inferTypes(OperationState &state) {
  auto *shapeFunction = state.name.getInterface<InferTypeOpInterface>();
  if (!shapeFunction)
    return emitError(state.location) << "'" << state.name << "' op needs explicit result types";
  if (!takesOperandCount(state.name, state.operands.size()))
    return emitError(state.location)
           << "'" << state.name << "' op cannot take " << state.operands.size() << " operands";
  // Shape functions read attributes as properties, and only an op converts one into the other.
  OwningOpRef<Operation *> probe(Operation::create(
      state.location, state.name, {}, {}, NamedAttrList(state.attributes), nullptr, {}, 0));
  return shapeFunction->inferReturnTypes(
      state.getContext(), state.location, state.operands, probe.get()->getRawDictionaryAttrs(),
      probe.get()->getPropertiesStorage(), state.regions, state.types);
}

/// Makes a module one op at a time. Python holds only numbers for values and regions, so a stale
/// one is an IndexError and never a dangling pointer.
class Builder {
public:
  Builder() { reset(); }
  Builder(const Builder &) = delete;
  Builder &operator=(const Builder &) = delete;
  ~Builder() {
    for (auto &region : regions)
      region->dropAllReferences();
  }

  void setLocation(const std::string &name, const std::string &file, unsigned line) {
    location = UnknownLoc::get(context.get());
    if (!file.empty())
      location = FileLineColLoc::get(context.get(), file, line, 0);
    if (!name.empty())
      location = NameLoc::get(StringAttr::get(context.get(), name), location);
  }

  Handles beginRegion(const TypeNames &argumentTypes) {
    SmallVector<Type> types = parseTypes(argumentTypes);
    open.push_back(regions.size());
    Block &block = regions.emplace_back(std::make_unique<Region>())->emplaceBlock();
    block.addArguments(types, SmallVector<Location>(types.size(), location));
    return remember(block.getArguments());
  }

  void nameValue(size_t value, const std::string &name) {
    values.at(value).setLoc(NameLoc::get(StringAttr::get(context.get(), name)));
  }

  size_t endRegion() {
    if (open.size() == 1)
      throw Error("no region is open");
    return open.pop_back_val();
  }

  Handles create(const std::string &name, const Handles &operands, const Attributes &attributes,
                 const std::optional<TypeNames> &types, const Handles &bodies) {
    std::optional<RegisteredOperationName> op =
        RegisteredOperationName::lookup(name, context.get());
    if (!op)
      throw Error("unknown op '" + name + "'");
    OperationState state(location, *op);
    for (size_t operand : operands)
      state.operands.push_back(values.at(operand));
    for (const auto &[key, value] : attributes)
      state.addAttribute(key, std::visit([&](const auto &form) { return attribute(form); }, value));
    if (types)
      state.addTypes(parseTypes(*types));
    for (size_t body : bodies)
      if (regions.at(body)->empty() || llvm::is_contained(open, body))
        throw Error("a region must be ended, and given to one op only");

    for (size_t body : bodies)
      state.addRegion()->takeBody(*regions[body]);
    check(*context, [&] {
      if (types || succeeded(inferTypes(state)))
        return success();
      // The values of these regions are still known by their numbers.
      llvm::move(state.regions, std::back_inserter(regions));
      return failure();
    });
    Operation *created = Operation::create(state);
    regions[open.back()]->front().push_back(created);
    return remember(created->getResults());
  }

  const std::string &typeOf(size_t value) {
    auto [entry, isNew] = typeNames.try_emplace(values.at(value).getType());
    if (isNew)
      llvm::raw_string_ostream(entry->second) << entry->first;
    return entry->second;
  }

  /// Hands over what was built, less its dead ops, and starts afresh.
  Module finish() {
    if (llvm::any_of(llvm::drop_begin(regions), [](auto &region) { return !region->empty(); }))
      throw Error("a region was given to no op");
    Module module{context, ModuleOp::create(UnknownLoc::get(context.get()))};
    module.op->getBodyRegion().takeBody(*regions.front());
    reset();
    check(*context, [&] { return verify(*module.op); });
    // A marker holds its position in a composite even when nothing reads it.
    eraseDeadOps(*module.op, llvm::IsaPred<stablehlo::CustomCallOp>);
    return module;
  }

private:
  void reset() {
    values.clear();
    regions.clear();
    open.clear();
    beginRegion({});
  }

  Handles remember(ValueRange results) {
    Handles handles;
    for (Value result : results) {
      handles.push_back(values.size());
      values.push_back(result);
    }
    return handles;
  }

  Attribute attribute(const std::string &text) {
    Attribute &parsed = attributeCache[text];
    if (!parsed)
      check(*context, [&] {
        parsed = parseAttribute(text, context.get());
        return success(parsed != nullptr);
      });
    return parsed;
  }

  Attribute attribute(const Elements &elements) {
    const auto &[typeName, bytes] = elements;
    auto type = dyn_cast<RankedTensorType>(parseTypes({typeName}).front());
    if (!type || !type.hasStaticShape() ||
        !(type.getElementType().isIntOrFloat() || isa<ComplexType>(type.getElementType())))
      throw Error("a constant needs a static tensor of numbers, not " + typeName);
    ArrayRef raw(reinterpret_cast<const char *>(bytes.data()), bytes.size());
    bool isSplat = false;
    if (!type.getElementType().isInteger(1)) {
      if (DenseElementsAttr::isValidRawBuffer(type, raw, isSplat))
        return DenseElementsAttr::getFromRawBuffer(type, raw);
    } else if (raw.size() == 1 || std::ssize(raw) == type.getNumElements()) {
      return DenseElementsAttr::get(type, ArrayRef<bool>(SmallVector<bool>(raw)));
    }
    throw Error(std::to_string(raw.size()) + " bytes do not fill " + typeName);
  }

  SmallVector<Type> parseTypes(const TypeNames &names) {
    SmallVector<Type> types;
    for (const std::string &name : names) {
      auto parsed = dyn_cast<TypeAttr>(attribute(name));
      if (!parsed)
        throw Error("'" + name + "' is not a type");
      types.push_back(parsed.getValue());
    }
    return types;
  }

  Context context = makeContext();
  Location location = UnknownLoc::get(context.get());
  std::vector<Value> values;
  std::vector<std::unique_ptr<Region>> regions;
  SmallVector<size_t> open;
  llvm::StringMap<Attribute> attributeCache;
  DenseMap<Type, std::string> typeNames;
};

} // namespace

void bindBuilder(nb::module_ &core) {
  nb::class_<Builder>(core, "Builder")
      .def(nb::init<>())
      .def("set_location", &Builder::setLocation)
      .def("begin_region", &Builder::beginRegion)
      .def("name_value", &Builder::nameValue)
      .def("end_region", &Builder::endRegion)
      .def("create", &Builder::create, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("type_of", &Builder::typeOf)
      .def("finish", &Builder::finish);
}

} // namespace hlokit::python
