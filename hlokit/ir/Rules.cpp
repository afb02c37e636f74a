#include "hlokit/ir/Rules.h"

#include "hlokit/ir/Types.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::stablehlo {
namespace {

template <typename Range>
std::string listed(const Range &range) {
  std::string text = "[";
  llvm::ListSeparator separator;
  for (const auto &item : range)
    text += StringRef(separator).str() + MessagePart(item).text;
  return text + "]";
}

} // namespace

MessagePart::MessagePart(Type type) { llvm::raw_string_ostream(text) << type; }
MessagePart::MessagePart(Attribute attribute) { llvm::raw_string_ostream(text) << attribute; }
MessagePart::MessagePart(ArrayRef<int64_t> numbers) : text(listed(numbers)) {}
MessagePart::MessagePart(ArrayRef<Extent> extents) : text(listed(extents)) {}
MessagePart::MessagePart(TypeRange types) : text(listed(types)) {}
MessagePart::MessagePart(Extent extent) {
  if (extent.limit() == kDynamic)
    text = "?";
  else
    text = (extent.isStatic() ? "" : "<=") + std::to_string(extent.limit());
}

LogicalResult Rules::report(Constraint constraint, ArrayRef<MessagePart> parts) const {
  if (!location)
    return failure();
  InFlightDiagnostic error = emitError(*location) << "'" << opName << "' op ";
  for (const MessagePart &part : parts)
    error << Twine(part.text);
  if (!constraint.empty())
    error << " (" << Twine(constraint) << ")";
  return error;
}

LogicalResult Rules::enoughOperands(ValueRange operands, unsigned fewest) const {
  return operands.size() >= fewest
             ? success()
             : broken("", "has ", operands.size(), " of the ", fewest, " operands that it needs");
}

LogicalResult Rules::rankedTensors(ValueRange operands) const {
  for (auto [index, type] : llvm::enumerate(operands.getTypes()))
    if (!isa<RankedTensorType>(type))
      return broken("", "operand #", index, " must be a ranked tensor, but is ", type);
  return success();
}

LogicalResult Rules::inRange(Constraint constraint, StringRef what, ArrayRef<int64_t> dims,
                             int64_t rank) const {
  for (int64_t dim : dims)
    if (dim < 0 || dim >= rank)
      return broken(constraint, what, " names dimension ", dim, ", which is out of range for rank ",
                    rank);
  return success();
}

LogicalResult Rules::unique(Constraint constraint, StringRef what, ArrayRef<int64_t> values) const {
  if (std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end())
    return success();
  SmallVector<int64_t, 8> ordered(values);
  llvm::sort(ordered);
  auto *repeated = std::adjacent_find(ordered.begin(), ordered.end());
  if (repeated != ordered.end())
    return broken(constraint, what, " must not repeat a value, but ", values, " repeats ",
                  *repeated);
  return success();
}

LogicalResult Rules::sorted(Constraint constraint, StringRef what, ArrayRef<int64_t> values) const {
  return llvm::is_sorted(values) ? success()
                                 : broken(constraint, what, " must be sorted, but is ", values);
}

LogicalResult Rules::atLeast(Constraint constraint, StringRef what, ArrayRef<int64_t> values,
                             int64_t least) const {
  for (int64_t value : values)
    if (value < least)
      return broken(constraint, what, " must be at least ", least, ", but has ", value);
  return success();
}

LogicalResult Rules::count(Constraint constraint, StringRef what, int64_t actual,
                           int64_t expected) const {
  return actual == expected ? success()
                            : broken(constraint, what, " must have ", expected,
                                     expected == 1 ? " entry" : " entries", ", but has ", actual);
}

FailureOr<Extents> Rules::sameShape(Constraint constraint, StringRef what, TypeRange types) const {
  if (std::optional<Extents> common = commonExtents(types))
    return *common;
  return broken(constraint, what, " must have one shape, but are ", types);
}

LogicalResult Rules::sameElement(Constraint constraint, StringRef what, TypeRange types) const {
  for (Type type : types)
    if (getElementTypeOrSelf(type) != getElementTypeOrSelf(types.front()))
      return broken(constraint, what, " must have one element type, but are ", types);
  return success();
}

LogicalResult Rules::sameBaselineElement(Constraint constraint, StringRef what,
                                         TypeRange types) const {
  for (Type type : types)
    if (!haveSameBaselineElement(type, types.front()))
      return broken(constraint, what, " must have one element type, but are ", types);
  return success();
}

LogicalResult Rules::resultShape(Constraint constraint, Type result,
                                 ArrayRef<Extent> expected) const {
  auto tensor = dyn_cast<RankedTensorType>(result);
  if (tensor && areCompatible(extentsOf(tensor), expected))
    return success();
  return broken(constraint, "the result must have shape ", expected, ", but is ", result);
}

LogicalResult Rules::resultTypes(Constraint shape, Constraint element, TypeRange results,
                                 TypeRange expected) const {
  if (results.size() != expected.size())
    return broken(shape, "the results must be ", expected, ", but are ", results);
  for (auto [index, result, wanted] : llvm::enumerate(results, expected)) {
    if (areCompatible(result, wanted))
      continue;
    std::string which = results.size() == 1 ? "the result" : "result #" + std::to_string(index);
    return broken(haveCompatibleShapes(result, wanted) ? element : shape, which, " must be ",
                  wanted, ", but is ", result);
  }
  return success();
}

} // namespace mlir::stablehlo
