#include "hlokit/ir/Families.h"
#include "hlokit/ir/Regions.h"
#include "hlokit/ir/Window.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

LogicalResult checkPairedOperands(const Rules &rules, Constraint constraint, ValueRange operands) {
  if (!operands.empty() && operands.size() % 2 == 0)
    return success();
  return rules.broken(constraint, "needs at least one input, and an initial value for each, but ",
                      "has ", operands.size(), " operands");
}

/// How many windows fit along each dimension.
FailureOr<Extents> slideWindow(const Rules &rules, Value input, ArrayRef<int64_t> sizes,
                               const WindowAttributes &attributes, Constraint overflow) {
  Extents extents = extentsOf(input);
  // reduce_window and select_and_scatter give these two rules the same labels.
  HLOKIT_TRY(rules.count("C4", "window_dimensions", sizes.size(), extents.size()));
  HLOKIT_TRY(rules.atLeast("C5", "window_dimensions", sizes, 1));
  FailureOr<SmallVector<WindowDimension>> window = readWindow(rules, extents.size(), attributes);
  HLOKIT_TRY(window);
  for (auto [extent, size, dimension] : llvm::zip(extents, sizes, *window)) {
    FailureOr<Extent> count = countWindows(rules, overflow, extent, size, dimension);
    HLOKIT_TRY(count);
    extent = *count;
  }
  return extents;
}

bool canBeApplied(OperationName name) {
  return isa_and_present<StablehloDialect>(name.getDialect()) &&
         name.hasTrait<OpTrait::IsCommutative>();
}

/// The body's one op, if `applies` and its name say all that there is to say about the body.
Operation *appliedOp(ReduceOp op) {
  Operation *inner = combiningOp(op.getBody());
  if (!inner)
    return nullptr;
  auto isScalar = [scalar = scalarOf(op->getOperand(0).getType())](Type t) { return t == scalar; };
  bool plain = canBeApplied(inner->getName()) && inner->getDiscardableAttrDictionary().empty() &&
               inner->getOperand(0) == op.getBody().getArgument(0) &&
               llvm::all_of(inner->getOperandTypes(), isScalar) &&
               llvm::all_of(inner->getResultTypes(), isScalar);
  return plain ? inner : nullptr;
}

void buildAppliedBody(OperationState &state, OperationName name) {
  Type scalar = scalarOf(state.operands.front().getType());
  OpBuilder builder(state.getContext());
  Block *body = builder.createBlock(state.addRegion(), {}, {scalar, scalar},
                                    {state.location, state.location});
  OperationState inner(state.location, name, body->getArguments(), scalar);
  ReturnOp::create(builder, state.location, builder.create(inner)->getResults());
}

/// `reducer(%a: type, %b: type) ... { ... }`, with a pair for each input.
ParseResult parseReducer(OpAsmParser &parser, Region &body) {
  SmallVector<OpAsmParser::Argument> accumulators, elements;
  HLOKIT_TRY(parser.parseKeyword("reducer"));
  while (succeeded(parser.parseOptionalLParen()))
    HLOKIT_TRY(failure(parser.parseArgument(accumulators.emplace_back(), /*allowType=*/true) ||
                       parser.parseComma() ||
                       parser.parseArgument(elements.emplace_back(), /*allowType=*/true) ||
                       parser.parseRParen()));
  accumulators.append(elements);
  return parser.parseRegion(body, accumulators);
}

/// Holds a region to exactly these scalar arguments and one scalar result, whose type it gives.
FailureOr<RankedTensorType> scalarResult(const Rules &rules, Constraint constraint, StringRef what,
                                         Region &region, TypeRange arguments) {
  FailureOr<RegionTypes> signature = signatureOf(rules, constraint, what, region);
  HLOKIT_TRY(signature);
  if (signature->arguments != arguments)
    return rules.broken(constraint, what, " must take ", arguments, ", but takes ",
                        signature->arguments);
  if (signature->results.size() != 1 || !isTensorOf(signature->results[0], Elements::Any, 0))
    return rules.broken(constraint, what, " must return one scalar, but returns ",
                        signature->results);
  return cast<RankedTensorType>(signature->results[0]);
}

LogicalResult checkPredicate(const Rules &rules, Constraint constraint, StringRef what,
                             Region &region, TypeRange arguments) {
  FailureOr<RankedTensorType> result = scalarResult(rules, constraint, what, region, arguments);
  HLOKIT_TRY(result);
  if (result->getElementType().isSignlessInteger(1))
    return success();
  return rules.broken(constraint, what, " must return tensor<i1>, but returns ", *result);
}

} // namespace

void ReduceOp::build(OpBuilder &builder, OperationState &state, ValueRange inputs,
                     ValueRange initValues, DenseI64ArrayAttr dimensions, TypeRange elementTypes) {
  build(builder, state, inputs, initValues, dimensions);
  for (auto [type, element] : llvm::zip(state.types, elementTypes))
    type = cast<RankedTensorType>(type).clone(element);
}

LogicalResult ReduceOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  HLOKIT_TRY(checkPairedOperands(rules, "C3", op.getOperands()));
  TypeRange inputs = op.getInputs().getTypes();
  HLOKIT_TRY(rules.sameShape("C1", "the inputs", inputs));
  Extents extents = extentsOf(op.getInputs().front());
  HLOKIT_TRY(rules.inRange("C4", "dimensions", op.getDimensions(), extents.size()));
  HLOKIT_TRY(rules.unique("C5", "dimensions", op.getDimensions()));
  extents = withoutDimensions(extents, op.getDimensions());
  for (auto [index, input] : llvm::enumerate(inputs))
    types.push_back(tensorOf(extents, accumulatorElement(op.getRegions(), 0, index, input)));
  return success();
}

LogicalResult ReduceOp::verify() {
  Rules rules(*this);
  SmallVector<Type, 2> types;
  HLOKIT_TRY(inferTypes(rules, *this, types));
  HLOKIT_TRY(rules.count("C3", "the list of results", getNumResults(), types.size()));
  HLOKIT_TRY(checkReducer(rules, {"body", "C6", "C2", cast<ShapedType>(types[0]).getShape()},
                          getBody(), getInputs().getTypes(), getInitValues().getTypes()));
  return rules.resultTypes("C7", "C8", getResultTypes(), types);
}

ParseResult ReduceOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand, 4> operands, inits;
  HLOKIT_TRY(parser.parseCommaSeparatedList([&] {
    return failure(parser.parseLParen() || parser.parseOperand(operands.emplace_back()) ||
                   parser.parseKeyword("init") || parser.parseColon() ||
                   parser.parseOperand(inits.emplace_back()) || parser.parseRParen());
  }));
  operands.append(inits);

  std::optional<OperationName> applied;
  if (succeeded(parser.parseOptionalKeyword("applies"))) {
    FailureOr<OperationName> name = parser.parseCustomOperationName();
    HLOKIT_TRY(name);
    if (!canBeApplied(*name))
      return parser.emitError(location, "can apply only a commutative StableHLO op, not ") << *name;
    applied = *name;
  }

  HLOKIT_TRY(failure(parser.parseKeyword("across") || parser.parseKeyword("dimensions") ||
                     parser.parseEqual()));
  FailureOr<SmallVector<int64_t>> dimensions = parseIntegerList(parser);
  FunctionType type;
  HLOKIT_TRY(failure(failed(dimensions) || parser.parseOptionalAttrDict(state.attributes) ||
                     parser.parseColonType(type) ||
                     parser.resolveOperands(operands, type.getInputs(), location, state.operands)));
  state.getOrAddProperties<Properties>().dimensions =
      parser.getBuilder().getDenseI64ArrayAttr(*dimensions);
  state.addTypes(type.getResults());
  if (!applied)
    return parseReducer(parser, *state.addRegion());
  if (!isa<RankedTensorType>(type.getInput(0)))
    return parser.emitError(location, "needs a ranked tensor, but has ") << type.getInput(0);

  // The implied body shares the op's location, so that is needed now.
  std::optional<Location> written;
  HLOKIT_TRY(parser.parseOptionalLocationSpecifier(written));
  state.location = written.value_or(state.location);
  buildAppliedBody(state, *applied);
  return success();
}

void ReduceOp::print(OpAsmPrinter &printer) {
  llvm::interleaveComma(llvm::zip(getInputs(), getInitValues()), printer, [&](auto pair) {
    printer << '(' << std::get<0>(pair) << " init: " << std::get<1>(pair) << ')';
  });
  Operation *applied = appliedOp(*this);
  if (applied)
    printer << " applies " << applied->getName().getStringRef();
  printer << " across dimensions = ";
  printIntegerList(printer, getDimensions());
  printer.printOptionalAttrDict((*this)->getDiscardableAttrDictionary().getValue());
  printer << " : ";
  printer.printFunctionalType(*this);
  if (applied)
    return;
  printer.printNewline();
  printer << " reducer";
  for (size_t index = 0, count = getInputs().size(); index < count; ++index) {
    printer << '(';
    printer.printRegionArgument(getBody().getArgument(index));
    printer << ", ";
    printer.printRegionArgument(getBody().getArgument(count + index));
    printer << ") ";
  }
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

void ReduceWindowOp::build(OpBuilder &builder, OperationState &state, ValueRange inputs,
                           ValueRange initValues, DenseI64ArrayAttr dimensions,
                           DenseI64ArrayAttr strides, DenseI64ArrayAttr baseDilations,
                           DenseI64ArrayAttr windowDilations, DenseIntElementsAttr padding,
                           function_ref<void(OpBuilder &, Location, ValueRange)> buildBody) {
  build(builder, state, inputs, initValues, dimensions, strides, baseDilations, windowDilations,
        padding);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(state.regions.front().get());
  for (Value operand : state.operands)
    body->addArgument(scalarOf(operand.getType()), state.location);
  buildBody(builder, state.location, body->getArguments());
  for (auto [index, type] : llvm::enumerate(state.types))
    type = cast<RankedTensorType>(type).clone(accumulatorElement(state.regions, 0, index, type));
}

LogicalResult ReduceWindowOp::inferTypes(const Rules &rules, Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  HLOKIT_TRY(checkPairedOperands(rules, "C1", op.getOperands()));
  HLOKIT_TRY(rules.sameShape("C2", "the inputs", op.getInputs().getTypes()));
  WindowAttributes window{{"window_strides", op.getWindowStrides(), "C6", "C7"},
                          {"base_dilations", op.getBaseDilations(), "C8", "C9"},
                          {"window_dilations", op.getWindowDilations(), "C10", "C11"},
                          op.getPaddingAttr(),
                          "C12"};
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    FailureOr<Extents> extents = slideWindow(rules, input, op.getWindowDimensions(), window, "C15");
    HLOKIT_TRY(extents);
    types.push_back(
        tensorOf(*extents, accumulatorElement(op.getRegions(), 0, index, input.getType())));
  }
  return success();
}

LogicalResult ReduceWindowOp::verify() {
  Rules rules(*this);
  SmallVector<Type, 2> types;
  HLOKIT_TRY(inferTypes(rules, *this, types));
  HLOKIT_TRY(rules.count("C1", "the list of results", getNumResults(), types.size()));
  HLOKIT_TRY(checkReducer(rules, {"body", "C13", "C3", getWindowDimensions()}, getBody(),
                          getInputs().getTypes(), getInitValues().getTypes()));
  HLOKIT_TRY(rules.sameShape("C14", "the results", getResultTypes()));
  return rules.resultTypes("C15", "C16", getResultTypes(), types);
}

LogicalResult SelectAndScatterOp::inferTypes(const Rules &rules, Adaptor op,
                                             SmallVectorImpl<Type> &types) {
  Type operand = op.getOperand().getType(), source = op.getSource().getType();
  if (!haveSameElementOrFloats(operand, source))
    return rules.broken("C1", "source must have the element type of ", operand, ", but is ",
                        source);
  WindowAttributes window{
      {"window_strides", op.getWindowStrides(), "C6", "C7"}, {}, {}, op.getPaddingAttr(), "C8"};
  FailureOr<Extents> windows = slideWindow(
      rules, op.getOperand(), op.getWindowDimensions().value_or(ArrayRef<int64_t>()), window, "C2");
  HLOKIT_TRY(windows);
  if (!areCompatible(*windows, extentsOf(op.getSource())))
    return rules.broken("C2", "source must have the shape of the windows, ", ArrayRef(*windows),
                        ", but is ", source);
  types.push_back(
      tensorOf(extentsOf(op.getOperand()), accumulatorElement(op.getRegions(), 1, 0, operand)));
  return success();
}

LogicalResult SelectAndScatterOp::verify() {
  Rules rules(*this);
  SmallVector<Type, 2> compared(2, scalarOf(getOperand().getType()));
  for (auto [wanted, given] : llvm::zip(compared, getSelect().getArgumentTypes()))
    if (isa<RankedTensorType>(given) && haveSameElementOrFloats(wanted, given))
      wanted = scalarOf(given);
  HLOKIT_TRY(checkPredicate(rules, "C9", "select", getSelect(), compared));
  HLOKIT_TRY(checkReducer(rules, {"scatter", "C10", "C3"}, getScatter(), {getSource().getType()},
                          {getInitValue().getType()}));
  return verifyInferredTypes(*this, "C11", "C12");
}

LogicalResult SortOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  if (op.getInputs().empty())
    return rules.broken("C1", "needs at least one input");
  FailureOr<Extents> extents = rules.sameShape("C3", "the inputs", op.getInputs().getTypes());
  HLOKIT_TRY(extents);
  int64_t rank = extents->size(), dimension = op.getDimension();
  if (dimension < -rank || dimension >= rank)
    return rules.broken("C4", "dimension ", dimension, " is out of range for rank ", rank);
  llvm::append_range(types, op.getInputs().getTypes());
  return success();
}

LogicalResult SortOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(verifyInferredTypes(*this, "C2", "C2"));
  HLOKIT_TRY(rules.sameShape("C3", "the results", getResultTypes()));
  SmallVector<Type> compared;
  for (Type input : getOperandTypes())
    compared.append(2, scalarOf(input));
  return checkPredicate(rules, "C5", "comparator", getComparator(), compared);
}

LogicalResult MapOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  if (op.getInputs().empty())
    return rules.broken("C2", "needs at least one input");
  FailureOr<Extents> extents = rules.sameShape("C1", "the inputs", op.getInputs().getTypes());
  HLOKIT_TRY(extents);
  if (!llvm::equal(op.getDimensions(), llvm::seq<int64_t>(extents->size())))
    return rules.broken("C3", "dimensions must list all ", extents->size(), " in order, but is ",
                        op.getDimensions());
  if (op.getRegions().empty())
    return rules.broken("C4", "needs a computation");
  SmallVector<Type> scalars;
  for (Type input : op.getInputs().getTypes())
    scalars.push_back(scalarOf(input));
  FailureOr<RankedTensorType> result =
      scalarResult(rules, "C4", "computation", op.getComputation(), scalars);
  HLOKIT_TRY(result);
  types.push_back(tensorOf(*extents, result->getElementType()));
  return success();
}
LogicalResult MapOp::verify() { return verifyInferredTypes(*this, "C1", "C4"); }

} // namespace mlir::stablehlo
