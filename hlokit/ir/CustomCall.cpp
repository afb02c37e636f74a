#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Families.h"
#include "mlir/IR/TypeUtilities.h"

#include <set>

namespace mlir::stablehlo {
namespace {

LogicalResult checkLayouts(const Rules &rules, StringRef what, ArrayAttr layouts, TypeRange types) {
  HLOKIT_TRY(rules.count("", what, layouts.size(), types.size()));
  for (auto [layout, type] : llvm::zip(layouts.getAsRange<DenseIntElementsAttr>(), types)) {
    if (isa<TupleType>(type))
      return rules.broken("", what, " cannot describe the nested ", type);
    auto shaped = dyn_cast<ShapedType>(type);
    if (shaped && !shaped.hasRank())
      continue;
    int64_t rank = shaped ? shaped.getRank() : 0;
    if (layout.size() != rank)
      return rules.broken("", what, " must order the ", rank, " dimensions of ", type, ", but has ",
                          layout);
    SmallVector<int64_t> order = llvm::to_vector(layout.getValues<int64_t>());
    HLOKIT_TRY(rules.inRange("", what, order, rank));
    HLOKIT_TRY(rules.unique("", what, order));
  }
  return success();
}

LogicalResult checkLayouts(const Rules &rules, CustomCallOp op) {
  ArrayAttr operands = op.getOperandLayoutsAttr(), results = op.getResultLayoutsAttr();
  if (!operands && !results)
    return success();
  if (!operands || !results)
    return rules.broken("", "needs both of operand_layouts and result_layouts, or neither");
  HLOKIT_TRY(checkLayouts(rules, "operand_layouts", operands, op.getOperandTypes()));
  TypeRange types = op.getResultTypes();
  if (types.size() == 1 && isa<TupleType>(types[0]))
    types = cast<TupleType>(types[0]).getTypes();
  return checkLayouts(rules, "result_layouts", results, types);
}

FailureOr<Type> memberAt(const Rules &rules, Type whole, ArrayRef<int64_t> path) {
  Type type = whole;
  for (int64_t index : path) {
    auto tuple = dyn_cast<TupleType>(type);
    if (!tuple || index < 0 || index >= static_cast<int64_t>(tuple.size()))
      return rules.broken("", "an alias names member ", path, " of ", whole, ", which has none");
    type = tuple.getType(index);
  }
  return type;
}

template <typename... Kinds>
bool holds(TypeRange types) {
  auto isKind = [](Type type) {
    return isa<Kinds...>(type) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return llvm::any_of(types, [&](Type type) {
    return !isa<TensorType>(type) && type.walk(isKind).wasInterrupted();
  });
}

using Path = std::vector<int64_t>;

LogicalResult checkBuffersAliased(const Rules &rules, Type type, Path &path,
                                  const std::set<Path> &aliased) {
  if (isa<MemRefType>(type) && !aliased.contains(path))
    return rules.broken("", "the buffer at output ", ArrayRef(path), " must alias an operand");
  if (!isa<TupleType>(type) || !holds<MemRefType>(type))
    return success();
  for (auto [index, member] : llvm::enumerate(cast<TupleType>(type).getTypes())) {
    path.push_back(index);
    HLOKIT_TRY(checkBuffersAliased(rules, member, path, aliased));
    path.pop_back();
  }
  return success();
}

LogicalResult checkAliases(const Rules &rules, CustomCallOp op, bool mayMakeBuffers) {
  ArrayAttr aliases = op.getOutputOperandAliasesAttr();
  if (!aliases && !holds<MemRefType>(op.getResultTypes()))
    return success();
  Type output = op.getNumResults() == 1 ? op.getResult(0).getType()
                                        : TupleType::get(op.getContext(), op.getResultTypes());
  std::set<Path> outputs;
  std::set<std::pair<int64_t, Path>> operands;
  for (auto alias : op.getOutputOperandAliases().getAsRange<OutputOperandAliasAttr>()) {
    int64_t index = alias.getOperandIndex();
    if (index < 0 || index >= op.getNumOperands())
      return rules.broken("", "an alias names operand ", index, " of ", op.getNumOperands());
    FailureOr<Type> from =
        memberAt(rules, op.getOperand(index).getType(), alias.getOperandTupleIndices());
    HLOKIT_TRY(from);
    FailureOr<Type> to = memberAt(rules, output, alias.getOutputTupleIndices());
    HLOKIT_TRY(to);
    if (*from != *to)
      return rules.broken("", "an alias must join equal types, but joins ", *from, " and ", *to);
    if (isa<MemRefType>(*from) && (!outputs.insert(alias.getOutputTupleIndices()).second ||
                                   !operands.emplace(index, alias.getOperandTupleIndices()).second))
      return rules.broken("", "a buffer may have one alias, but gets another from ", alias);
  }
  Path path;
  return mayMakeBuffers ? success() : checkBuffersAliased(rules, output, path, outputs);
}

bool isBufferTarget(StringRef target) {
  return target == "CreateBuffer" || target == "Pin" || target == "Unpin";
}

LogicalResult checkBufferTarget(const Rules &rules, StringRef target, TypeRange operands,
                                TypeRange results) {
  if (target == "CreateBuffer") {
    if (operands.empty() && results.size() == 1 && isa<MemRefType>(results[0]))
      return success();
    return rules.broken("", "CreateBuffer must make one buffer from nothing, but makes ", results,
                        " from ", operands);
  }
  bool pins = target == "Pin";
  TypeRange tensor = pins ? operands : results, buffer = pins ? results : operands;
  if (tensor.size() == 1 && buffer.size() == 1 && isa<TensorType>(tensor[0]) &&
      isa<MemRefType>(buffer[0]) && haveCompatibleShapes(tensor[0], buffer[0]) &&
      getElementTypeOrSelf(tensor[0]) == getElementTypeOrSelf(buffer[0]))
    return success();
  return rules.broken("", target, " must turn ",
                      pins ? "a tensor into a buffer" : "a buffer into a tensor",
                      " of the same shape and elements, but turns ", operands, " into ", results);
}

} // namespace

void addUnknownEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
  effects.emplace_back(MemoryEffects::Allocate::get());
  effects.emplace_back(MemoryEffects::Free::get());
}

bool isIndexList(Attribute attribute) {
  auto list = dyn_cast<DenseIntElementsAttr>(attribute);
  return list && list.getType().getRank() == 1 && list.getElementType().isIndex();
}

LogicalResult CustomCallOp::verify() {
  Rules rules(*this);
  bool typed = getApiVersion() == CustomCallApiVersion::API_VERSION_TYPED_FFI;
  if (Attribute config = getBackendConfigAttr(); config && isa<DictionaryAttr>(config) != typed)
    return rules.broken("", "backend_config must be a ", typed ? "dictionary" : "string", " under ",
                        stringifyCustomCallApiVersion(getApiVersion()), ", but is ", config);
  HLOKIT_TRY(checkLayouts(rules, *this));
  bool managesBuffers = isBufferTarget(getCallTargetName());
  if (managesBuffers)
    HLOKIT_TRY(checkBufferTarget(rules, getCallTargetName(), getOperandTypes(), getResultTypes()));
  return checkAliases(rules, *this, managesBuffers);
}

void CustomCallOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getHasSideEffect() || holds<MemRefType, FutureType>(getOperandTypes()) ||
      holds<MemRefType, FutureType>(getResultTypes()))
    addUnknownEffects(effects);
}

Attribute CustomCallOp::getBackendConfigOrDefault() {
  if (Attribute config = getBackendConfigAttr())
    return config;
  if (getApiVersion() == CustomCallApiVersion::API_VERSION_TYPED_FFI)
    return DictionaryAttr::get(getContext());
  return StringAttr::get(getContext());
}

bool CustomCallOp::hasEmptyBackendConfig() {
  Attribute config = getBackendConfigOrDefault();
  return config == DictionaryAttr::get(getContext()) || config == StringAttr::get(getContext());
}

ParseResult parseCallTarget(AsmParser &parser, StringAttr &target) {
  return parser.parseSymbolName(target);
}

void printCallTarget(AsmPrinter &printer, Operation *, StringAttr target) {
  printer.printSymbolName(target.getValue());
}

} // namespace mlir::stablehlo
