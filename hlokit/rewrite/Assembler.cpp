#include "hlokit/rewrite/Assembler.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Erase.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;

namespace hlokit {
namespace {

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

} // namespace

Assembler::Assembler(MLIRContext *context) : context(context), location(UnknownLoc::get(context)) {
  reset();
}

Assembler::~Assembler() {
  for (auto &region : regions)
    region->dropAllReferences();
}

void Assembler::setLocation(StringRef name, StringRef file, unsigned line) {
  location = UnknownLoc::get(context);
  if (!file.empty())
    location = FileLineColLoc::get(context, file, line, 0);
  if (!name.empty())
    location = NameLoc::get(StringAttr::get(context, name), location);
}

FailureOr<Assembler::Handles> Assembler::beginRegion(const TypeNames &argumentTypes) {
  SmallVector<Type> types;
  if (failed(parseTypes(argumentTypes, types)))
    return failure();
  open.push_back(regions.size());
  Block &block = regions.emplace_back(std::make_unique<Region>())->emplaceBlock();
  block.addArguments(types, SmallVector<Location>(types.size(), location));
  return remember(block.getArguments());
}

FailureOr<size_t> Assembler::endRegion() {
  if (open.size() == 1)
    return error() << "no region is open";
  return open.pop_back_val();
}

Value Assembler::valueOf(size_t handle) const {
  if (handle < values.size())
    return values[handle];
  error() << "there is no value " << handle << " in this program";
  return nullptr;
}

LogicalResult Assembler::nameValue(size_t handle, StringRef name) {
  Value value = valueOf(handle);
  if (value)
    value.setLoc(NameLoc::get(StringAttr::get(context, name)));
  return success(value != nullptr);
}

Attribute Assembler::parse(StringRef text) {
  Attribute &attribute = parsed[text];
  if (!attribute)
    attribute = parseAttribute(text, context);
  return attribute;
}

Attribute Assembler::elements(const std::string &typeName, ArrayRef<char> bytes) {
  SmallVector<Type> types;
  if (failed(parseTypes({typeName}, types)))
    return nullptr;
  auto type = dyn_cast<RankedTensorType>(types.front());
  if (!type || !type.hasStaticShape() ||
      !(type.getElementType().isIntOrFloat() || isa<ComplexType>(type.getElementType()))) {
    error() << "a constant needs a static tensor of numbers, not " << typeName;
    return nullptr;
  }
  bool isSplat = false;
  if (!type.getElementType().isInteger(1)) {
    if (DenseElementsAttr::isValidRawBuffer(type, bytes, isSplat))
      return DenseElementsAttr::getFromRawBuffer(type, bytes);
  } else if (bytes.size() == 1 || std::ssize(bytes) == type.getNumElements()) {
    return DenseElementsAttr::get(type, ArrayRef<bool>(SmallVector<bool>(bytes)));
  }
  error() << bytes.size() << " bytes do not fill " << typeName;
  return nullptr;
}

FailureOr<Assembler::Handles> Assembler::create(StringRef name, const Handles &operands,
                                                ArrayRef<NamedAttribute> attributes,
                                                const std::optional<TypeNames> &types,
                                                const Handles &bodies) {
  std::optional<RegisteredOperationName> op = RegisteredOperationName::lookup(name, context);
  if (!op)
    return error() << "unknown op '" << name << "'";
  OperationState state(location, *op);
  state.addAttributes(attributes);
  for (size_t operand : operands)
    if (!state.operands.emplace_back(valueOf(operand)))
      return failure();
  if (types && failed(parseTypes(*types, state.types)))
    return failure();
  for (size_t body : bodies)
    if (body >= regions.size() || regions[body]->empty() || llvm::is_contained(open, body))
      return error() << "a region must be ended, and given to one op only";

  for (size_t body : bodies)
    state.addRegion()->takeBody(*regions[body]);
  if (!types && failed(inferTypes(state))) {
    // The values of these regions are still known by their numbers.
    llvm::move(state.regions, std::back_inserter(regions));
    return failure();
  }
  Operation *created = Operation::create(state);
  regions[open.back()]->front().push_back(created);
  return remember(created->getResults());
}

OwningOpRef<ModuleOp> Assembler::finish() {
  if (llvm::any_of(llvm::drop_begin(regions), [](auto &region) { return !region->empty(); })) {
    error() << "a region was given to no op";
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  module->getBodyRegion().takeBody(*regions.front());
  reset();
  if (failed(verify(*module)))
    return nullptr;
  // A marker holds its position in a composite even when nothing reads it.
  eraseDeadOps(*module, llvm::IsaPred<stablehlo::CustomCallOp>);
  return module;
}

void Assembler::reset() {
  values.clear();
  regions.clear();
  open.clear();
  std::ignore = beginRegion({});
}

Assembler::Handles Assembler::remember(ValueRange results) {
  Handles handles;
  for (Value result : results) {
    handles.push_back(values.size());
    values.push_back(result);
  }
  return handles;
}

LogicalResult Assembler::parseTypes(const TypeNames &names, SmallVectorImpl<Type> &types) {
  for (const std::string &name : names) {
    auto type = dyn_cast_if_present<TypeAttr>(parse(name));
    if (!type)
      return error() << "'" << name << "' is not a type";
    types.push_back(type.getValue());
  }
  return success();
}

InFlightDiagnostic Assembler::error() const { return emitError(location); }

} // namespace hlokit
