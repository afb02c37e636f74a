#include "hlokit/backends/Profile.h"
#include "hlokit/ir/Constants.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

ArrayRef<int64_t> shapeOf(CompositeOp op, unsigned operand) {
  auto tensor = operand < op.getNumOperands()
                    ? dyn_cast<RankedTensorType>(op.getOperand(operand).getType())
                    : nullptr;
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

SmallVector<int64_t> axesOf(CompositeOp op) {
  if (auto axis = op.getCompositeAttributes().getAs<IntegerAttr>("axis"))
    return {axis.getValue().getSExtValue()};
  return integersOf(op.getCompositeAttributes().get("axes")).value_or(SmallVector<int64_t>());
}

bool hasTrailingAxes(CompositeOp op) {
  SmallVector<int64_t> axes = axesOf(op);
  int64_t rank = shapeOf(op, 0).size(), count = axes.size();
  return count > 0 && llvm::equal(axes, llvm::seq(rank - count, rank));
}

bool hasLastAxis(CompositeOp op) { return hasTrailingAxes(op) && axesOf(op).size() == 1; }

bool hasEqualHeadSizes(CompositeOp op) { return shapeOf(op, 1) == shapeOf(op, 2); }

bool maskSpansKeys(CompositeOp op) {
  ArrayRef<int64_t> keys = shapeOf(op, 1);
  for (unsigned operand = 3; operand < op.getNumOperands(); ++operand)
    if (ArrayRef<int64_t> mask = shapeOf(op, operand);
        keys.size() != 4 || mask.size() != 4 || mask[3] != keys[2])
      return false;
  return true;
}

bool hasKeyHeadsOrNoBatch(CompositeOp op) {
  ArrayRef<int64_t> keys = shapeOf(op, 1);
  return keys.size() == 4 && (keys[0] == 1 || keys[1] > 1);
}

bool hasEqualLengths(CompositeOp op) {
  ArrayRef<int64_t> queries = shapeOf(op, 0), keys = shapeOf(op, 1);
  return queries.size() == 4 && keys.size() == 4 && queries[2] == keys[2] &&
         !ShapedType::isDynamic(keys[2]);
}

bool hasOneElementType(CompositeOp op) {
  SmallVector<Type> types(op.getOperands().take_front(3).getTypes());
  llvm::append_range(types, op.getResultTypes());
  return llvm::all_equal(llvm::map_range(types, [](Type t) { return getElementTypeOrSelf(t); }));
}

bool isSoleUser(CompositeOp op) { return op.getNumOperands() > 0 && op.getOperand(0).hasOneUse(); }

} // namespace

const llvm::MapVector<StringRef, CompositeFilter::Requirement> &
CompositeFilter::namedRequirements() {
  static const auto named = [] {
    llvm::MapVector<StringRef, Requirement> all;
    all["last_axis"] = {"it does not work along the last dimension alone", hasLastAxis};
    all["trailing_axes"] = {"it does not work along the last dimensions", hasTrailingAxes};
    all["equal_head_sizes"] = {"its keys and values have different shapes", hasEqualHeadSizes};
    all["mask_spans_keys"] = {"its mask is broadcast along the keys", maskSpansKeys};
    all["key_heads_or_no_batch"] = {"it may have one key head and a batch over 1",
                                    hasKeyHeadsOrNoBatch};
    all["equal_lengths"] = {"it may not have as many queries as keys", hasEqualLengths};
    all["one_element_type"] = {"its operands and result have different element types",
                               hasOneElementType};
    all["sole_user"] = {"its first operand is also used elsewhere", isSoleUser};
    return all;
  }();
  return named;
}

bool CompositeFilter::isFor(CompositeOp op) const {
  bool hasName =
      from.ends_with("*") ? op.getName().starts_with(from.drop_back()) : op.getName() == from;
  return hasName && (!when || llvm::all_of(when, [&](NamedAttribute wanted) {
           return op.getCompositeAttributes().get(wanted.getName()) == wanted.getValue();
         }));
}

std::string CompositeFilter::objectionTo(CompositeOp op) const {
  for (StringRef name : unless)
    if (op.getCompositeAttributes().contains(name))
      return ("it has the attribute '" + name + "'").str();
  for (const Requirement &requirement : requirements)
    if (!requirement.holds(op))
      return requirement.otherwise;
  return {};
}

} // namespace hlokit
