#include "hlokit/chlo/Families.h"
#include "hlokit/chlo/RaggedDot.h"
#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Contraction.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::chlo {
namespace {

using stablehlo::areCompatible;
using stablehlo::kDynamic;

/// The sizes that `group_sizes` has before its last, unless all share one list of groups.
Extents groupedBy(ArrayRef<Extent> lhs, RaggedDotDimensionNumbersAttr dims) {
  int64_t ragged = dims.getLhsRaggedDimensions().front();
  ArrayRef<int64_t> batch = dims.getLhsBatchingDimensions();
  ArrayRef<int64_t> summed = dims.getLhsContractingDimensions();
  SmallVector<int64_t> order(batch);
  if (llvm::is_contained(summed, ragged))
    llvm::append_range(order, summed);
  llvm::SmallDenseSet<int64_t> named(llvm::from_range, stablehlo::joined(batch, summed));
  for (int64_t dim : llvm::seq<int64_t>(lhs.size()))
    if (!named.contains(dim))
      order.push_back(dim);
  order.erase(llvm::find(order, ragged), order.end());
  return llvm::map_to_vector<6>(order, [&](int64_t dim) { return lhs[dim]; });
}

/// The number of steps, from `scan_dim_size` and the inputs.
FailureOr<Extent> countSteps(const Rules &rules, ScanOp::Adaptor op) {
  HLOKIT_TRY(rules.atLeast("", "dimension", op.getDimension(), 0));
  Extent steps;
  if (op.getScanDimSize()) {
    steps = static_cast<int64_t>(*op.getScanDimSize());
    HLOKIT_TRY(rules.atLeast("", "scan_dim_size", steps.size, 0));
  }
  for (Value input : op.getInputs()) {
    Extents extents = extentsOf(input);
    HLOKIT_TRY(rules.inRange("", "dimension", op.getDimension(), extents.size()));
    if (!areCompatible(steps, extents[op.getDimension()]))
      return rules.broken("", "the scan has ", steps, " steps, but an input is ", input.getType());
    steps = stablehlo::mostSpecific(steps, extents[op.getDimension()]);
  }
  return steps;
}

} // namespace

LogicalResult ConstantOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  types.push_back(op.getValue().getType());
  return success();
}
LogicalResult ConstantOp::verify() { return verifyInferredTypes(*this, "", ""); }
OpFoldResult ConstantOp::fold(FoldAdaptor) { return stablehlo::foldConstant(*this, getValue()); }

LogicalResult ConstantLikeOp::inferTypes(const Rules &rules, Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  Type element = op.getValue().getType();
  if (isa<ShapedType>(element) || !stablehlo::elementKind(element))
    return rules.broken("", "value must be a number or a boolean, but is ", op.getValue());
  FailureOr<Type> type = withElement(rules, op.getOperand().getType(), element);
  HLOKIT_TRY(type);
  types.push_back(*type);
  return success();
}
LogicalResult ConstantLikeOp::verify() { return verifyInferredTypes(*this, "", ""); }

LogicalResult TopKOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  int64_t k = op.getK();
  HLOKIT_TRY(rules.atLeast("", "k", k, 0));
  Type values = op.getOperand().getType();
  if (auto ranked = dyn_cast<RankedTensorType>(values)) {
    Extents extents = extentsOf(ranked);
    if (extents.empty() || (extents.back().limit() != kDynamic && extents.back().limit() < k))
      return rules.broken("", "the last dimension must have at least ", k,
                          " elements, but the operand is ", ranked);
    extents.back() = k;
    values = tensorOf(extents, ranked.getElementType());
  }
  FailureOr<Type> indices = withElement(rules, values, IntegerType::get(values.getContext(), 32));
  HLOKIT_TRY(indices);
  types.append({values, *indices});
  return success();
}
LogicalResult TopKOp::verify() { return verifyInferredTypes(*this, "", ""); }

FailureOr<Extents> raggedDotExtents(RaggedDotOp op) {
  Rules rules(op);
  RaggedDotDimensionNumbersAttr dims = op.getRaggedDotDimensionNumbers();
  Extents lhs = extentsOf(op.getLhs()), rhs = extentsOf(op.getRhs()),
          sizes = extentsOf(op.getGroupSizes());
  ArrayRef<int64_t> ragged = dims.getLhsRaggedDimensions(), group = dims.getRhsGroupDimensions();
  HLOKIT_TRY(stablehlo::checkPrecisions(rules, "", op.getPrecisionConfigAttr()));
  HLOKIT_TRY(rules.count("", "lhs_ragged_dimensions", ragged.size(), 1));
  HLOKIT_TRY(rules.inRange("", "lhs_ragged_dimensions", ragged, lhs.size()));
  bool isSummed = llvm::is_contained(dims.getLhsContractingDimensions(), ragged.front());
  bool isBatch = llvm::is_contained(dims.getLhsBatchingDimensions(), ragged.front());
  HLOKIT_TRY(rules.count("", "rhs_group_dimensions", group.size(), isSummed || isBatch ? 0 : 1));
  HLOKIT_TRY(rules.inRange("", "rhs_group_dimensions", group, rhs.size()));
  HLOKIT_TRY(
      rules.inRange("", "lhs_batching_dimensions", dims.getLhsBatchingDimensions(), lhs.size()));
  if (sizes.empty())
    return rules.broken("", "group_sizes must have rank 1 or more");

  // The group dimension leaves the result as if it were summed against one more dimension of lhs.
  Extents widened = lhs;
  SmallVector<int64_t> lhsSummed(dims.getLhsContractingDimensions());
  SmallVector<int64_t> rhsSummed(dims.getRhsContractingDimensions());
  if (!group.empty()) {
    if (!areCompatible(rhs[group.front()], sizes.back()))
      return rules.broken("", "rhs has ", rhs[group.front()], " groups, but group_sizes has ",
                          sizes.back());
    lhsSummed.push_back(widened.size());
    rhsSummed.push_back(group.front());
    widened.emplace_back();
  }
  FailureOr<Extents> result =
      stablehlo::dotGeneralExtents(rules, widened, rhs,
                                   stablehlo::DotDimensionNumbersAttr::get(
                                       op.getContext(), dims.getLhsBatchingDimensions(),
                                       dims.getRhsBatchingDimensions(), lhsSummed, rhsSummed));
  HLOKIT_TRY(result);
  Extents expected = groupedBy(lhs, dims);
  expected.push_back(sizes.back());
  if (sizes.size() > 1 && !areCompatible(sizes, expected))
    return rules.broken("", "group_sizes must be a vector or have shape ", ArrayRef(expected),
                        ", but is ", op.getGroupSizes().getType());
  if (isSummed)
    result->insert(result->begin(), sizes.back());
  return result;
}

LogicalResult RaggedDotOp::verify() {
  FailureOr<Extents> extents = raggedDotExtents(*this);
  HLOKIT_TRY(extents);
  return Rules(*this).resultShape("", getType(), *extents);
}

LogicalResult ScanOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  FailureOr<Extent> steps = countSteps(rules, op);
  HLOKIT_TRY(steps);
  if (op.getRegions().empty() || !op.getBody().hasOneBlock() || op.getBody().front().empty() ||
      op.getBody().front().back().getName().getStringRef() != "stablehlo.return")
    return rules.broken("", "the body must be one block that ends in stablehlo.return");
  ValueRange returned = op.getBody().front().back().getOperands();
  HLOKIT_TRY(rules.rankedTensors(returned));
  size_t carried = op.getInits().size();
  if (returned.size() < carried)
    return rules.broken("", "the body must return ", carried, " carried values, but returns ",
                        TypeRange(returned));
  for (Value slice : returned.drop_back(carried)) {
    Extents extents = extentsOf(slice);
    HLOKIT_TRY(rules.inRange("", "dimension", op.getDimension(), extents.size() + 1));
    extents.insert(extents.begin() + op.getDimension(), *steps);
    types.push_back(tensorOf(extents, getElementTypeOrSelf(slice)));
  }
  llvm::append_range(types, returned.take_back(carried).getTypes());
  return success();
}

LogicalResult ScanOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(verifyInferredTypes(*this, "", ""));
  if (getInputs().empty() && getOutputs().empty())
    return rules.broken("", "needs an input or an output");
  SmallVector<Type> arguments;
  for (Value input : getInputs()) {
    Extents extents = extentsOf(input);
    extents.erase(extents.begin() + getDimension());
    arguments.push_back(tensorOf(extents, getElementTypeOrSelf(input)));
  }
  llvm::append_range(arguments, getInits().getTypes());
  if (!areCompatible(getBody().getArgumentTypes(), TypeRange(arguments)))
    return rules.broken("", "the body must take ", arguments, ", but takes ",
                        TypeRange(getBody().getArgumentTypes()));
  return rules.resultTypes("", "", getCarries().getTypes(), getInits().getTypes());
}

void ScanOp::getAsmBlockArgumentNames(Region &region, OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments())
    setName(argument, argument.getArgNumber() < getInputs().size() ? "input" : "carry");
}

ParseResult ScanOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands, inits;
  int64_t dimension = 0;
  FunctionType type;
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseOperandList(operands, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("inits") || parser.parseOperandList(inits, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("dimension") || parser.parseEqual() || parser.parseInteger(dimension) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*state.addRegion()) || parser.parseColonType(type))
    return failure();
  int32_t carried = inits.size(), results = type.getNumResults();
  if (results < carried)
    return parser.emitError(location, "needs a result for each of its inits");
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.dimension = parser.getBuilder().getI64IntegerAttr(dimension);
  properties.operandSegmentSizes = {static_cast<int32_t>(operands.size()), carried};
  properties.resultSegmentSizes = {results - carried, carried};
  operands.append(inits);
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), location, state.operands);
}

void ScanOp::print(OpAsmPrinter &printer) {
  printer << '(' << getInputs() << ") inits (" << getInits() << ") dimension=" << getDimension()
          << ' ';
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(), {"dimension", "operandSegmentSizes", "resultSegmentSizes"});
  printer << ' ';
  printer.printRegion(getBody());
  printer << " : ";
  printer.printFunctionalType(*this);
}

} // namespace mlir::chlo
