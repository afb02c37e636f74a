#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Families.h"
#include "hlokit/ir/Regions.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::stablehlo {
namespace {

/// A type that holds a value of either of two compatible types.
Type eitherOf(Type a, Type b) {
  auto first = dyn_cast<RankedTensorType>(a), second = dyn_cast<RankedTensorType>(b);
  if (a == b || !first || !second)
    return a;
  Extents extents = extentsOf(first);
  for (auto [extent, other] : llvm::zip(extents, extentsOf(second)))
    extent = leastSpecific(extent, other);
  return tensorOf(extents, first.getElementType());
}

LogicalResult inferBranches(const Rules &rules, Value selector, RegionRange branches,
                            Constraint noArguments, Constraint sameResults,
                            SmallVectorImpl<Type> &types) {
  if (tensorType(selector).getRank() != 0)
    return rules.broken("I1", "the operand must be a scalar, but is ", selector.getType());
  if (branches.empty())
    return rules.broken("C1", "needs at least one branch");
  SmallVector<TypeRange, 2> returned;
  for (auto [index, branch] : llvm::enumerate(branches)) {
    FailureOr<RegionTypes> signature = signatureOf(rules, sameResults, "a branch", *branch);
    HLOKIT_TRY(signature);
    if (!signature->arguments.empty())
      return rules.broken(noArguments, "branch ", index, " must take no arguments, but takes ",
                          signature->arguments);
    returned.push_back(signature->results);
    if (!areCompatible(returned.front(), returned.back()))
      return rules.broken(sameResults, "branch 0 returns ", returned.front(), ", but branch ",
                          index, " returns ", returned.back());
  }
  for (auto [index, first] : llvm::enumerate(returned.front())) {
    types.push_back(first);
    for (TypeRange results : returned)
      types.back() = eitherOf(types.back(), results[index]);
  }
  return success();
}

LogicalResult checkEqualTypes(Operation *op, Constraint constraint, TypeRange expected) {
  if (op->getResultTypes() == expected)
    return success();
  return Rules(op).broken(constraint, "the results must be ", expected, ", but are ",
                          TypeRange(op->getResultTypes()));
}

} // namespace

// The ops with regions check what those return. A function checks only its own kind of return.
LogicalResult ReturnOp::verify() {
  auto function = dyn_cast_if_present<FunctionOpInterface>((*this)->getParentOp());
  if (!function || llvm::equal(getOperandTypes(), function.getResultTypes()))
    return success();
  return Rules(*this).broken("", "returns ", TypeRange(getOperands()), ", but the signature of @",
                             function.getName(), " has ", TypeRange(function.getResultTypes()));
}

LogicalResult IfOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  return inferBranches(rules, op.getPred(), op.getRegions(), "C1", "C2", types);
}
LogicalResult IfOp::verify() { return verifyInferredTypes(*this, "C3", "C3"); }

LogicalResult CaseOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  return inferBranches(rules, op.getIndex(), op.getRegions(), "C2", "C3", types);
}
LogicalResult CaseOp::verify() { return verifyInferredTypes(*this, "C4", "C4"); }

LogicalResult CaseOp::canonicalize(CaseOp op, PatternRewriter &rewriter) {
  std::optional<SmallVector<int64_t>> index = constantIntegers(op.getIndex());
  if (!index)
    return failure();
  uint64_t taken = std::min<uint64_t>(index->front(), op->getNumRegions() - 1);
  return replaceByBranch(rewriter, op->getRegion(taken));
}

LogicalResult WhileOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  llvm::append_range(types, op.getOperands().getTypes());
  return success();
}

LogicalResult WhileOp::verify() {
  Rules rules(*this);
  TypeRange carried = getOperandTypes();
  Type condition = scalarOf(IntegerType::get(getContext(), 1));
  HLOKIT_TRY(checkSignature(rules, "C1", "cond", getCond(), {carried, ArrayRef(condition)}));
  HLOKIT_TRY(checkSignature(rules, "C2", "body", getBody(), {carried, carried}));
  return verifyInferredTypes(*this, "C3", "C3");
}

void WhileOp::getAsmBlockArgumentNames(Region &region, OpAsmSetValueNameFn setName) {
  for (Value argument : region.getArguments())
    setName(argument, "iterArg");
}

ParseResult WhileOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  HLOKIT_TRY(parser.parseAssignmentList(arguments, operands));
  if (!operands.empty())
    HLOKIT_TRY(parser.parseColonTypeList(state.types));
  HLOKIT_TRY(parser.resolveOperands(operands, state.types, location, state.operands));
  for (auto [argument, type] : llvm::zip(arguments, state.types))
    argument.type = type;
  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseKeyword("cond") || parser.parseRegion(*state.addRegion(), arguments) ||
                 parser.parseKeyword("do") || parser.parseRegion(*state.addRegion(), arguments));
}

void WhileOp::print(OpAsmPrinter &printer) {
  printer << '(';
  llvm::interleaveComma(
      llvm::zip(getBody().getArguments(), getOperands()), printer,
      [&](auto pair) { printer << std::get<0>(pair) << " = " << std::get<1>(pair); });
  printer << ')';
  if (getNumOperands() != 0)
    printer << " : " << getOperandTypes();
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs());
  printer.printNewline();
  printer << "cond ";
  printer.printRegion(getCond(), /*printEntryBlockArgs=*/false);
  printer << " do ";
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

LogicalResult OptimizationBarrierOp::inferTypes(const Rules &, Adaptor op,
                                                SmallVectorImpl<Type> &types) {
  llvm::append_range(types, op.getOperands().getTypes());
  return success();
}
LogicalResult OptimizationBarrierOp::verify() {
  return checkEqualTypes(*this, "C1", getOperandTypes());
}

ParseResult parsePairwiseTypes(OpAsmParser &parser, SmallVectorImpl<Type> &operands,
                               SmallVectorImpl<Type> &results) {
  HLOKIT_TRY(parser.parseTypeList(operands));
  results = operands;
  return success();
}

void printPairwiseTypes(OpAsmPrinter &printer, Operation *, TypeRange operands, TypeRange) {
  llvm::interleaveComma(operands, printer);
}

LogicalResult TupleOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  types.push_back(TupleType::get(rules.getContext(), op.getVal().getTypes()));
  return success();
}
LogicalResult TupleOp::verify() {
  return checkEqualTypes(*this, "C1", {TupleType::get(getContext(), getOperandTypes())});
}

ParseResult parseTupleMembers(OpAsmParser &parser, SmallVectorImpl<Type> &members, Type &result) {
  TupleType tuple;
  HLOKIT_TRY(parser.parseType(tuple));
  llvm::append_range(members, tuple.getTypes());
  result = tuple;
  return success();
}

void printTupleMembers(OpAsmPrinter &printer, Operation *, TypeRange, Type result) {
  printer << result;
}

LogicalResult GetTupleElementOp::inferTypes(const Rules &rules, Adaptor op,
                                            SmallVectorImpl<Type> &types) {
  auto tuple = dyn_cast<TupleType>(op.getOperand().getType());
  if (!tuple || op.getIndex() >= tuple.size())
    return rules.broken("C1", op.getOperand().getType(), " has no member ",
                        op.getIndexAttr().getInt());
  types.push_back(tuple.getType(op.getIndex()));
  return success();
}
LogicalResult GetTupleElementOp::verify() { return verifyInferredTypes(*this, "C2", "C2"); }

} // namespace mlir::stablehlo
