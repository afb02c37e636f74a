#include "hlokit/catalogue/Entries.h"
#include "hlokit/ir/Constants.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::catalogue {
namespace {

/// An optional operand is told from the next by its elements.
LogicalResult checkOperands(const Rules &rules, const Entry &entry, CompositeOp op) {
  ValueRange left = op.getOperands();
  bool isComplete = true;
  for (const OperandSpec &spec : entry.operands)
    if (!left.empty() && isTensorOf(left.front().getType(), spec.elements))
      left = left.drop_front();
    else
      isComplete &= spec.isOptional;
  if (isComplete && left.empty())
    return success();
  auto names = llvm::map_to_vector(entry.operands, [](const OperandSpec &spec) {
    return ((spec.isOptional ? "optionally " : "") + spec.name).str();
  });
  return rules.broken("", "takes ", llvm::join(names, ", "), ", but its operands are ",
                      TypeRange(op.getOperandTypes()));
}

/// What the attribute should have been; empty if it is that.
std::string faultOf(const AttributeSpec &spec, CompositeOp op) {
  Attribute value = op.getCompositeAttributes().get(spec.name);
  auto integer = dyn_cast<IntegerAttr>(value);
  bool isInteger = integer && !isa<BoolAttr>(value) && integer.getValue().getBitWidth() <= 64;
  bool isList = isa<DenseIntElementsAttr>(value) && stablehlo::integersOf(value);
  auto areAxes = [&] {
    SmallVector<int64_t> axes = integersOf(op, spec.name);
    return !axes.empty() &&
           std::ranges::adjacent_find(axes, std::greater_equal<>()) == axes.end() &&
           axes.front() >= 0 && axes.back() < tensorType(op.getOperand(0)).getRank();
  };
  switch (spec.form) {
  case AttributeSpec::Number:
    return isa<FloatAttr>(value) ? "" : "a float";
  case AttributeSpec::Integer:
    return isInteger ? "" : "an integer";
  case AttributeSpec::Integers:
    return isList ? "" : "a dense tensor of integers";
  case AttributeSpec::Flag:
    return isa<BoolAttr>(value) ? "" : "true or false";
  case AttributeSpec::Word:
    return isa<StringAttr>(value) &&
                   llvm::is_contained(spec.words, cast<StringAttr>(value).getValue())
               ? ""
               : "\"" + llvm::join(spec.words, "\" or \"") + "\"";
  case AttributeSpec::Axis:
    return isInteger && areAxes() ? "" : "a dimension of the first operand";
  case AttributeSpec::Axes:
    return isList && areAxes() ? "" : "a dense tensor of the first operand's dimensions, in order";
  }
  llvm_unreachable("no such form");
}

LogicalResult checkAttributes(const Rules &rules, const Entry &entry, CompositeOp op) {
  DictionaryAttr given = op.getCompositeAttributes();
  for (NamedAttribute attribute : given)
    if (llvm::none_of(entry.attributes,
                      [&](const AttributeSpec &spec) { return attribute.getName() == spec.name; }))
      return rules.broken("", "has no attribute '", attribute.getName().getValue(), "'");
  for (const AttributeSpec &spec : entry.attributes)
    if (!given.contains(spec.name)) {
      if (!spec.isOptional)
        return rules.broken("", "needs the attribute '", spec.name, "'");
    } else if (std::string wanted = faultOf(spec, op); !wanted.empty()) {
      return rules.broken("", "needs ", wanted, " for '", spec.name, "', but has ",
                          given.get(spec.name));
    }
  return success();
}

LogicalResult checkUse(const Entry &entry, CompositeOp op, std::optional<Location> location) {
  Rules rules(op.getContext(), location, op.getName());
  HLOKIT_TRY(checkOperands(rules, entry, op));
  HLOKIT_TRY(checkAttributes(rules, entry, op));
  if (op.getNumResults() != entry.results ||
      !llvm::all_of(op.getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return rules.broken("", "gives ", entry.results, " ranked tensor(s), but its results are ",
                        TypeRange(op.getResultTypes()));
  return entry.checkShapes(rules, op);
}

} // namespace

LogicalResult checkShape(const Rules &rules, StringRef what, Value value,
                         ArrayRef<int64_t> expected, bool mayBroadcast) {
  auto fits = [&](int64_t size, int64_t wanted) {
    return areCompatible(Extent(size), Extent(wanted)) || (mayBroadcast && size == 1);
  };
  if (llvm::equal(tensorType(value).getShape(), expected, fits))
    return success();
  return rules.broken("", "needs ", what, mayBroadcast ? " to broadcast to " : " of the shape ",
                      ArrayRef<Extent>(Extents(expected.begin(), expected.end())), ", but has ",
                      value.getType());
}

LogicalResult verify(CompositeOp op) {
  const Entry *entry = lookup(op.getName());
  return entry ? checkUse(*entry, op, op.getLoc()) : success();
}

LogicalResult verifyAll(Operation *root) {
  return failure(
      root->walk([](CompositeOp op) { return WalkResult(verify(op)); }).wasInterrupted());
}

bool isValid(CompositeOp op) {
  const Entry *entry = lookup(op.getName());
  return entry && succeeded(checkUse(*entry, op, std::nullopt));
}

} // namespace hlokit::catalogue
