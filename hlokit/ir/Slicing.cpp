#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Families.h"
#include "hlokit/ir/Quantization.h"
#include "hlokit/ir/Window.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

LogicalResult checkStartIndices(const Rules &rules, Constraint count, Constraint sameType,
                                ValueRange indices, int64_t rank) {
  HLOKIT_TRY(rules.count(count, "start_indices", indices.size(), rank));
  return rules.sameElement(sameType, "start_indices", indices.getTypes());
}

/// Each of `lists` is a tensor with an entry for each dimension.
LogicalResult checkEntryPerDimension(const Rules &rules, Constraint constraint, ValueRange lists,
                                     int64_t rank) {
  for (Value list : lists)
    if (tensorType(list).getDimSize(0) != rank)
      return rules.broken(constraint, "each list must have ", rank, " entries, but they are ",
                          TypeRange(lists));
  return success();
}

LogicalResult checkPaddingValue(const Rules &rules, Value operand, Value padding) {
  if (tensorType(padding).getRank() != 0)
    return rules.broken("I2", "padding_value must be a scalar, but is ", padding.getType());
  return rules.sameElement("C1", "the operand and padding_value",
                           {operand.getType(), padding.getType()});
}

FailureOr<Extents> paddedExtents(const Rules &rules, Value operand, ArrayRef<int64_t> low,
                                 ArrayRef<int64_t> high, ArrayRef<int64_t> interior) {
  Extents extents = extentsOf(operand);
  HLOKIT_TRY(rules.count("C2", "edge_padding_low", low.size(), extents.size()));
  HLOKIT_TRY(rules.count("C2", "edge_padding_high", high.size(), extents.size()));
  HLOKIT_TRY(rules.count("C2", "interior_padding", interior.size(), extents.size()));
  HLOKIT_TRY(rules.atLeast("C3", "interior_padding", interior, 0));
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    if (extent.limit() == kDynamic)
      continue;
    std::optional<int64_t> size = paddedSize(extent.limit(), low[dim], high[dim], interior[dim]);
    if (!size || *size < 0)
      return rules.broken("C4", "padding dimension ", dim, " of size ", extent, " by ", low[dim],
                          " and ", high[dim], size ? " leaves a negative size" : " overflows");
    extent = extent.withLimit(*size);
  }
  return extents;
}

} // namespace

LogicalResult SliceOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  Extents extents = extentsOf(op.getOperand());
  HLOKIT_TRY(rules.count("C2", "start_indices", op.getStartIndices().size(), extents.size()));
  HLOKIT_TRY(rules.count("C2", "limit_indices", op.getLimitIndices().size(), extents.size()));
  HLOKIT_TRY(rules.count("C2", "strides", op.getStrides().size(), extents.size()));
  HLOKIT_TRY(rules.atLeast("C4", "strides", op.getStrides(), 1));
  for (auto [dim, extent, start, limit, stride] :
       llvm::enumerate(extents, op.getStartIndices(), op.getLimitIndices(), op.getStrides())) {
    if (start < 0 || start > limit || (extent.limit() != kDynamic && limit > extent.limit()))
      return rules.broken("C3", start, ":", limit, " is no range within dimension ", dim,
                          " of size ", extent);
    extent = llvm::divideCeilSigned(limit - start, stride);
  }
  types.push_back(tensorOf(extents, getElementTypeOrSelf(op.getOperand())));
  return success();
}
LogicalResult SliceOp::verify() { return verifyMovedTypes(*this, "C5", "C1"); }

ParseResult parseRanges(OpAsmParser &parser, DenseI64ArrayAttr &starts, DenseI64ArrayAttr &limits,
                        DenseI64ArrayAttr &strides) {
  SmallVector<int64_t> from, to, steps;
  HLOKIT_TRY(parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&]() -> ParseResult {
    steps.push_back(1);
    return failure(parser.parseInteger(from.emplace_back()) || parser.parseColon() ||
                   parser.parseInteger(to.emplace_back()) ||
                   (succeeded(parser.parseOptionalColon()) && parser.parseInteger(steps.back())));
  }));
  starts = parser.getBuilder().getDenseI64ArrayAttr(from);
  limits = parser.getBuilder().getDenseI64ArrayAttr(to);
  strides = parser.getBuilder().getDenseI64ArrayAttr(steps);
  return success();
}

void printRanges(OpAsmPrinter &printer, Operation *, ArrayRef<int64_t> starts,
                 ArrayRef<int64_t> limits, ArrayRef<int64_t> strides) {
  printer << '[';
  llvm::interleaveComma(llvm::zip(starts, limits, strides), printer, [&](auto range) {
    auto [start, limit, stride] = range;
    printer << start << ':' << limit;
    if (stride != 1)
      printer << ':' << stride;
  });
  printer << ']';
}

ParseResult parseOperandsThenComma(OpAsmParser &parser,
                                   SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands) {
  while (true) {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult parsed = parser.parseOptionalOperand(operand);
    if (!parsed.has_value())
      return success();
    HLOKIT_TRY(failure(*parsed || parser.parseComma()));
    operands.push_back(operand);
  }
}

void printOperandsThenComma(OpAsmPrinter &printer, Operation *, OperandRange operands) {
  printer << operands << (operands.empty() ? "" : ",");
}

LogicalResult DynamicSliceOp::inferTypes(const Rules &rules, Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  Extents extents = extentsOf(op.getOperand());
  HLOKIT_TRY(rules.count("C2", "slice_sizes", op.getSliceSizes().size(), extents.size()));
  HLOKIT_TRY(checkStartIndices(rules, "C2", "C3", op.getStartIndices(), extents.size()));
  for (auto [dim, extent, size] : llvm::enumerate(extents, op.getSliceSizes()))
    if (size < 0 || (extent.limit() != kDynamic && size > extent.limit()))
      return rules.broken("C4", "a slice of size ", size, " does not fit dimension ", dim,
                          " of size ", extent);
  types.push_back(RankedTensorType::get(op.getSliceSizes(), getElementTypeOrSelf(op.getOperand())));
  return success();
}
LogicalResult DynamicSliceOp::verify() { return verifyMovedTypes(*this, "C5", "C1"); }

LogicalResult DynamicUpdateSliceOp::inferTypes(const Rules &rules, Adaptor op,
                                               SmallVectorImpl<Type> &types) {
  RankedTensorType operand = tensorType(op.getOperand()), update = tensorType(op.getUpdate());
  HLOKIT_TRY(rules.sameElement("C2", "the operand and the update", {operand, update}));
  if (update.getRank() != operand.getRank())
    return rules.broken("C3", "the update must have rank ", operand.getRank(), ", but is ", update);
  HLOKIT_TRY(checkStartIndices(rules, "C4", "C5", op.getStartIndices(), operand.getRank()));
  for (auto [extent, size] : llvm::zip(extentsOf(operand), update.getShape()))
    if (extent.limit() != kDynamic && size > extent.limit())
      return rules.broken("C6", "an update of ", update, " does not fit in ", operand);
  types.push_back(operand);
  return success();
}
LogicalResult DynamicUpdateSliceOp::verify() { return verifyMovedTypes(*this, "C1", "C1"); }

LogicalResult RealDynamicSliceOp::verify() {
  Rules rules(*this);
  RankedTensorType operand = getOperand().getType();
  ValueRange lists = getOperands().drop_front();
  HLOKIT_TRY(checkMovedElements(rules, "", operand, getType()));
  HLOKIT_TRY(rules.sameElement("", "start_indices, limit_indices and strides", lists.getTypes()));
  HLOKIT_TRY(checkEntryPerDimension(rules, "", lists, operand.getRank()));
  return rules.resultShape("", getType(), Extents(operand.getRank()));
}

LogicalResult PadOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  HLOKIT_TRY(checkPaddingValue(rules, op.getOperand(), op.getPaddingValue()));
  FailureOr<Extents> extents = paddedExtents(rules, op.getOperand(), op.getEdgePaddingLow(),
                                             op.getEdgePaddingHigh(), op.getInteriorPadding());
  HLOKIT_TRY(extents);
  types.push_back(tensorOf(*extents, getElementTypeOrSelf(op.getOperand())));
  return success();
}
LogicalResult PadOp::verify() { return verifyMovedTypes(*this, "C4", "C1"); }

LogicalResult DynamicPadOp::verify() {
  Rules rules(*this);
  RankedTensorType operand = getOperand().getType();
  HLOKIT_TRY(checkPaddingValue(rules, getOperand(), getPaddingValue()));
  HLOKIT_TRY(checkMovedElements(rules, "C1", operand, getType()));
  HLOKIT_TRY(checkEntryPerDimension(rules, "C2", getOperands().drop_front(2), operand.getRank()));
  HLOKIT_TRY(
      rules.sameElement("C2", "the amounts of padding", getOperands().drop_front(2).getTypes()));
  auto low = constantIntegers(getEdgePaddingLow()), high = constantIntegers(getEdgePaddingHigh());
  auto interior = constantIntegers(getInteriorPadding());
  if (interior)
    HLOKIT_TRY(rules.atLeast("C3", "interior_padding", *interior, 0));
  FailureOr<Extents> extents = Extents(operand.getRank());
  if (low && high && interior)
    extents = paddedExtents(rules, getOperand(), *low, *high, *interior);
  HLOKIT_TRY(extents);
  return rules.resultShape("C4", getType(), *extents);
}

LogicalResult ConcatenateOp::inferTypes(const Rules &rules, Adaptor op,
                                        SmallVectorImpl<Type> &types) {
  TypeRange inputs = op.getInputs().getTypes();
  if (inputs.empty())
    return rules.broken("C3", "needs at least one input");
  HLOKIT_TRY(rules.sameElement("C1", "the inputs", inputs));
  Extents extents(tensorType(op.getInputs().front()).getRank());
  int64_t dimension = op.getDimension();
  HLOKIT_TRY(rules.inRange("C4", "dimension", dimension, extents.size()));
  Extent joined(0);
  for (Value input : op.getInputs()) {
    Extents own = extentsOf(input);
    Extent part = own.size() == extents.size() ? std::exchange(own[dimension], {}) : Extent();
    if (!areCompatible(extents, own))
      return rules.broken("C2", "the inputs may differ only in dimension ", dimension, ", but are ",
                          inputs);
    for (auto [known, extent] : llvm::zip(extents, own))
      known = mostSpecific(known, extent);
    int64_t total = kDynamic;
    if (joined.limit() != kDynamic && part.limit() != kDynamic &&
        llvm::AddOverflow(joined.limit(), part.limit(), total))
      return rules.broken("C6", "the joined size overflows for ", inputs);
    joined = (joined.isStatic() ? part : joined).withLimit(total);
  }
  extents[dimension] = joined;
  types.push_back(tensorOf(extents, getElementTypeOrSelf(inputs.front())));
  return success();
}
LogicalResult ConcatenateOp::verify() { return verifyMovedTypes(*this, "C6", "C5"); }

} // namespace mlir::stablehlo
