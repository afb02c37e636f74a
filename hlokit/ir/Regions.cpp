#include "hlokit/ir/Regions.h"

#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Types.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

Operation *terminatorOf(Region &region) {
  if (region.empty() || !region.front().mightHaveTerminator())
    return nullptr;
  return &region.front().back();
}

bool isPromotable(Type from, Type to) {
  from = getElementTypeOrSelf(from);
  to = getElementTypeOrSelf(to);
  if (haveSameElementOrFloats(from, to))
    return true;
  unsigned kinds = elementKind(from) | elementKind(to);
  if (!elementKind(from) || !elementKind(to) || elementBits(from) > elementBits(to))
    return false;
  if (isQuantized(from) && isQuantized(to))
    return cast<quant::QuantizedType>(from).getExpressedType() ==
           cast<quant::QuantizedType>(to).getExpressedType();
  return kinds == Elements::Complex || (kinds & ~Elements::Integer) == 0;
}

bool isSubsequence(ArrayRef<int64_t> part, ArrayRef<int64_t> whole) {
  for (int64_t size : whole)
    if (!part.empty() && areCompatible(Extent(part.front()), Extent(size)))
      part = part.drop_front();
  return part.empty();
}

} // namespace

FailureOr<RegionTypes> signatureOf(const Rules &rules, Constraint constraint, StringRef what,
                                   Region &region) {
  Operation *terminator = terminatorOf(region);
  if (!terminator)
    return rules.broken(constraint, what, " must have a block that ends in a return");
  return RegionTypes{region.front().getArgumentTypes(), terminator->getOperandTypes()};
}

LogicalResult checkSignature(const Rules &rules, Constraint constraint, StringRef what,
                             Region &region, RegionTypes expected) {
  FailureOr<RegionTypes> actual = signatureOf(rules, constraint, what, region);
  HLOKIT_TRY(actual);
  if (!areCompatible(actual->arguments, expected.arguments))
    return rules.broken(constraint, what, " must take ", expected.arguments, ", but takes ",
                        actual->arguments);
  if (!areCompatible(actual->results, expected.results))
    return rules.broken(constraint, what, " must return ", expected.results, ", but returns ",
                        actual->results);
  return success();
}

Type accumulatorElement(RegionRange regions, unsigned region, unsigned index, Type input) {
  Operation *terminator = region < regions.size() ? terminatorOf(*regions[region]) : nullptr;
  if (terminator && index < terminator->getNumOperands())
    if (auto result = dyn_cast<RankedTensorType>(terminator->getOperand(index).getType()))
      return result.getElementType();
  return getElementTypeOrSelf(input);
}

Operation *combiningOp(Region &region) {
  if (!region.hasOneBlock() || region.getNumArguments() != 2 || !llvm::hasNItems(region.front(), 2))
    return nullptr;
  Operation &op = region.front().front();
  bool combines = op.getNumOperands() == 2 && op.getNumResults() == 1 &&
                  llvm::is_contained(op.getOperands(), region.getArgument(0)) &&
                  llvm::is_contained(op.getOperands(), region.getArgument(1)) &&
                  llvm::equal(region.front().back().getOperands(), op.getResults());
  return combines ? &op : nullptr;
}

LogicalResult replaceByBranch(RewriterBase &rewriter, Region &branch) {
  Operation *op = branch.getParentOp(), *end = branch.front().getTerminator();
  if (hlokit::isAnnotated(op) || end->getOperandTypes() != op->getResultTypes())
    return failure();
  rewriter.inlineBlockBefore(&branch.front(), op);
  rewriter.replaceOp(op, end->getOperands());
  rewriter.eraseOp(end);
  return success();
}

RankedTensorType scalarOf(Type type) {
  return RankedTensorType::get({}, getElementTypeOrSelf(type));
}

bool haveSameElementOrFloats(Type a, Type b) {
  a = getElementTypeOrSelf(a);
  b = getElementTypeOrSelf(b);
  return a == b || (isa<FloatType>(a) && isa<FloatType>(b));
}

LogicalResult checkReducer(const Rules &rules, const ReducerRules &reducer, Region &region,
                           TypeRange inputs, TypeRange inits) {
  FailureOr<RegionTypes> signature = signatureOf(rules, reducer.type, reducer.name, region);
  HLOKIT_TRY(signature);
  TypeRange arguments = signature->arguments, results = signature->results;
  size_t count = inputs.size();
  if (arguments.size() != 2 * count || results.size() != count ||
      !llvm::all_of(arguments, llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(results, llvm::IsaPred<RankedTensorType>))
    return rules.broken(reducer.type, reducer.name, " must take ", 2 * count,
                        " tensors and return ", count, ", but takes ", arguments, " and returns ",
                        results);
  for (auto [index, input, init, result] : llvm::enumerate(inputs, inits, results)) {
    Type accumulator = arguments[index], element = arguments[count + index];
    if (getElementTypeOrSelf(accumulator) != getElementTypeOrSelf(result) ||
        !haveSameElementOrFloats(element, result) || !haveCompatibleShapes(accumulator, result) ||
        !haveCompatibleShapes(element, result))
      return rules.broken(reducer.type, reducer.name, " must take two of the ", result,
                          " that it returns, but takes ", accumulator, " and ", element);
    if (!isSubsequence(cast<RankedTensorType>(element).getShape(), reducer.vectorSizes))
      return rules.broken(reducer.type, reducer.name, " must take scalars, but takes ", element);
    if (!isPromotable(input, element))
      return rules.broken(reducer.type, reducer.name, " takes ", element, ", to which ",
                          getElementTypeOrSelf(input), " cannot be promoted");
    if (!haveCompatibleShapes(init, result) || !isPromotable(init, result))
      return rules.broken(reducer.inits, reducer.name, " accumulates in ", result, ", to which ",
                          init, " cannot be promoted");
  }
  return success();
}

} // namespace mlir::stablehlo
