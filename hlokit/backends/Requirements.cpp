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

constexpr ProfileRule::Requirement kRequirements[] = {
    {"last_axis", "it does not work along the last dimension alone", hasLastAxis},
    {"trailing_axes", "it does not work along the last dimensions", hasTrailingAxes},
    {"equal_head_sizes", "its keys and values have different shapes", hasEqualHeadSizes},
    {"mask_spans_keys", "its mask is broadcast along the keys", maskSpansKeys},
    {"key_heads_or_no_batch", "it may have one key head and a batch over 1", hasKeyHeadsOrNoBatch},
    {"equal_lengths", "it may not have as many queries as keys", hasEqualLengths},
    {"one_element_type", "its operands and result have different element types", hasOneElementType},
};

} // namespace

ArrayRef<ProfileRule::Requirement> ProfileRule::knownRequirements() { return kRequirements; }

} // namespace hlokit
