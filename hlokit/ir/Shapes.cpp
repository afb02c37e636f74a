#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Families.h"
#include "hlokit/ir/Quantization.h"
#include "hlokit/ir/ResultShapes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

LogicalResult checkStaticOrBounded(const Rules &rules, RankedTensorType result) {
  if (result.hasStaticShape() ||
      (result.getNumDynamicDims() == 1 &&
       llvm::all_of(extentsOf(result), [](Extent extent) { return extent.limit() != kDynamic; })))
    return success();
  return rules.broken("", "the result may have one dynamic size, if that is bounded, but is ",
                      result, "; the op's dynamic form takes any shape");
}

LogicalResult checkBroadcastElements(const Rules &rules, RankedTensorType operand,
                                     ArrayRef<int64_t> dims, RankedTensorType result) {
  auto from = perAxisElement(operand), to = perAxisElement(result);
  if (!from || !to)
    return rules.sameElement("C1", "the operand and the result", {operand, result});
  HLOKIT_TRY(rules.sameBaselineElement("C1", "the operand and the result", {operand, result}));
  int64_t axis = from.getQuantizedDimension();
  if (dims[axis] != to.getQuantizedDimension())
    return rules.broken("C6", "the result must be quantized along dimension ", dims[axis],
                        ", but is along ", to.getQuantizedDimension());
  if (operand.getDimSize(axis) != 1)
    return success();
  for (auto [scale, zeroPoint] : llvm::zip(to.getScales(), to.getZeroPoints()))
    if (scale != from.getScales()[0] || zeroPoint != from.getZeroPoints()[0])
      return rules.broken("C6", "the result must repeat the scale and zero point of ", operand,
                          ", but is ", result);
  return success();
}

LogicalResult checkBroadcastSizes(const Rules &rules, RankedTensorType operand,
                                  ArrayRef<int64_t> dims, ArrayRef<int64_t> shape,
                                  bool allowDynamicTarget) {
  for (auto [dim, size, target] : llvm::enumerate(operand.getShape(), dims))
    if (size != 1 && size != kDynamic && size != shape[target] &&
        !(allowDynamicTarget && shape[target] == kDynamic))
      return rules.broken("C5", "dimension ", dim, " of the operand must have size 1 or ",
                          Extent(shape[target]), ", but has ", size);
  return success();
}

LogicalResult checkBroadcast(const Rules &rules, RankedTensorType operand, ArrayRef<int64_t> dims,
                             RankedTensorType result, bool allowDynamicTarget) {
  HLOKIT_TRY(rules.count("C2", "broadcast_dimensions", dims.size(), operand.getRank()));
  HLOKIT_TRY(rules.inRange("C3", "broadcast_dimensions", dims, result.getRank()));
  HLOKIT_TRY(rules.unique("C4", "broadcast_dimensions", dims));
  HLOKIT_TRY(checkBroadcastSizes(rules, operand, dims, result.getShape(), allowDynamicTarget));
  return checkBroadcastElements(rules, operand, dims, result);
}

bool mayHoldEquallyMany(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  if (llvm::is_contained(a, kDynamic) || llvm::is_contained(b, kDynamic))
    return true;
  std::optional<int64_t> count = checkedProduct(a);
  return count && count == checkedProduct(b);
}

LogicalResult checkReshape(const Rules &rules, RankedTensorType operand, RankedTensorType result) {
  HLOKIT_TRY(checkMovedElements(rules, "C1", operand, result));
  if (!mayHoldEquallyMany(operand.getShape(), result.getShape()))
    return rules.broken("C2", "the operand and the result must have equally many elements, ",
                        "fewer than 2^63, but are ", operand, " and ", result);
  if (!perAxisElement(operand))
    return success();
  int64_t from = perAxisElement(operand).getQuantizedDimension();
  int64_t to = perAxisElement(result).getQuantizedDimension();
  if (mayHoldEquallyMany(operand.getShape().take_front(from), result.getShape().take_front(to)) &&
      mayHoldEquallyMany(operand.getShape()[from], result.getShape()[to]))
    return success();
  return rules.broken("C3", "each element must keep its scale, but dimension ", from, " of ",
                      operand, " is not dimension ", to, " of ", result);
}

} // namespace

LogicalResult BroadcastOp::inferTypes(const Rules &rules, Adaptor op,
                                      SmallVectorImpl<Type> &types) {
  HLOKIT_TRY(rules.atLeast("", "broadcast_sizes", op.getBroadcastSizes(), 0));
  Extents extents(op.getBroadcastSizes().begin(), op.getBroadcastSizes().end());
  extents.append(extentsOf(op.getOperand()));
  types.push_back(tensorOf(extents, getElementTypeOrSelf(op.getOperand())));
  return success();
}
LogicalResult BroadcastOp::verify() { return verifyMovedTypes(*this, "", ""); }

LogicalResult BroadcastInDimOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(checkStaticOrBounded(rules, getType()));
  return checkBroadcast(rules, getOperand().getType(), getBroadcastDimensions(), getType(),
                        /*allowDynamicTarget=*/false);
}

LogicalResult DynamicBroadcastInDimOp::verify() {
  Rules rules(*this);
  RankedTensorType operand = getOperand().getType();
  HLOKIT_TRY(checkBroadcast(rules, operand, getBroadcastDimensions(), getType(),
                            /*allowDynamicTarget=*/true));
  HLOKIT_TRY(rules.count("C7", "output_dimensions", getOutputDimensions().getType().getDimSize(0),
                         getType().getRank()));
  HLOKIT_TRY(checkShapeOperand(rules, "C7", getOutputDimensions(), getType()));
  if (auto shape = constantIntegers(getOutputDimensions()))
    HLOKIT_TRY(checkBroadcastSizes(rules, operand, getBroadcastDimensions(), *shape,
                                   /*allowDynamicTarget=*/false));
  ArrayRef<int64_t> growing = getKnownExpandingDimensions().value_or(ArrayRef<int64_t>());
  ArrayRef<int64_t> kept = getKnownNonexpandingDimensions().value_or(ArrayRef<int64_t>());
  HLOKIT_TRY(
      rules.unique("C8", "the known expanding and nonexpanding dimensions", joined(growing, kept)));
  HLOKIT_TRY(rules.inRange("C9", "known_expanding_dimensions", growing, operand.getRank()));
  return rules.inRange("C10", "known_nonexpanding_dimensions", kept, operand.getRank());
}

LogicalResult ReshapeOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(checkStaticOrBounded(rules, getType()));
  return checkReshape(rules, getOperand().getType(), getType());
}

LogicalResult DynamicReshapeOp::verify() {
  Rules rules(*this);
  RankedTensorType operand = getOperand().getType();
  HLOKIT_TRY(checkReshape(rules, operand, getType()));
  HLOKIT_TRY(rules.count("C4", "output_shape", getOutputShape().getType().getDimSize(0),
                         getType().getRank()));
  HLOKIT_TRY(checkShapeOperand(rules, "C4", getOutputShape(), getType()));
  auto shape = constantIntegers(getOutputShape());
  if (shape && !mayHoldEquallyMany(operand.getShape(), *shape))
    return rules.broken("C2", "output_shape ", ArrayRef(*shape), " must have as many elements as ",
                        operand);
  return success();
}

LogicalResult TransposeOp::inferTypes(const Rules &rules, Adaptor op,
                                      SmallVectorImpl<Type> &types) {
  Extents operand = extentsOf(op.getOperand()), extents;
  ArrayRef<int64_t> permutation = op.getPermutation();
  HLOKIT_TRY(rules.count("C2", "permutation", permutation.size(), operand.size()));
  HLOKIT_TRY(rules.inRange("C2", "permutation", permutation, operand.size()));
  HLOKIT_TRY(rules.unique("C2", "permutation", permutation));
  for (int64_t dim : permutation)
    extents.push_back(operand[dim]);
  Type element = getElementTypeOrSelf(op.getOperand());
  if (auto perAxis = perAxisElement(element))
    element = withQuantizedDimension(
        perAxis, llvm::find(permutation, perAxis.getQuantizedDimension()) - permutation.begin());
  types.push_back(tensorOf(extents, element));
  return success();
}

LogicalResult TransposeOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(checkMovedElements(rules, "C1", getOperand().getType(), getType()));
  HLOKIT_TRY(verifyInferredTypes(*this, "C3", "C1"));
  auto from = perAxisElement(getOperand().getType()), to = perAxisElement(getType());
  if (!to || getPermutation()[to.getQuantizedDimension()] == from.getQuantizedDimension())
    return success();
  return rules.broken("C4", "the result is quantized along dimension ", to.getQuantizedDimension(),
                      ", which is not the operand's dimension ", from.getQuantizedDimension());
}

LogicalResult ReverseOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  RankedTensorType operand = tensorType(op.getOperand());
  types.push_back(operand);
  HLOKIT_TRY(rules.unique("C2", "dimensions", op.getDimensions()));
  return rules.inRange("C3", "dimensions", op.getDimensions(), operand.getRank());
}
LogicalResult ReverseOp::verify() { return verifyMovedTypes(*this, "C1", "C1"); }

Extents bitcastExtents(BitcastConvertOp op) {
  Extents extents = extentsOf(op.getOperand());
  extents.resize(op.getType().getRank());
  return extents;
}

LogicalResult BitcastConvertOp::verify() {
  Rules rules(*this);
  RankedTensorType wide = getOperand().getType(), narrow = getType();
  if ((elementKind(wide) == Elements::Complex) != (elementKind(narrow) == Elements::Complex))
    return rules.broken("C2", "cannot cast between real and complex elements, as from ", wide,
                        " to ", narrow);
  if (elementBits(wide) < elementBits(narrow))
    std::swap(wide, narrow);
  if (elementBits(wide) % elementBits(narrow))
    return rules.broken("C1", "an element of ", wide, " is no whole number of those of ", narrow);
  Extents expected = extentsOf(wide);
  if (elementBits(wide) != elementBits(narrow))
    expected.push_back(elementBits(wide) / elementBits(narrow));
  if (areCompatible(extentsOf(narrow), expected))
    return success();
  return rules.broken("C1", "the bits of ", wide, " fill the shape ", ArrayRef(expected),
                      ", not that of ", narrow);
}

LogicalResult GetDimensionSizeOp::inferTypes(const Rules &rules, Adaptor op,
                                             SmallVectorImpl<Type> &types) {
  RankedTensorType operand = tensorType(op.getOperand());
  types.push_back(RankedTensorType::get({}, IntegerType::get(operand.getContext(), 32)));
  return rules.inRange("C1", "dimension", op.getDimension(), operand.getRank());
}
LogicalResult GetDimensionSizeOp::verify() { return verifyInferredTypes(*this, "", ""); }

LogicalResult SetDimensionSizeOp::inferTypes(const Rules &rules, Adaptor op,
                                             SmallVectorImpl<Type> &types) {
  RankedTensorType size = tensorType(op.getSize());
  if (size.getRank() != 0 || !size.getElementType().isSignlessInteger(32))
    return rules.broken("", "size must be a tensor<i32>, but is ", size);
  Extents extents = extentsOf(op.getOperand());
  HLOKIT_TRY(rules.inRange("", "dimension", op.getDimension(), extents.size()));
  Extent &extent = extents[op.getDimension()];
  auto constant = constantIntegers(op.getSize());
  bool fillsBound = constant && constant->front() == extent.limit();
  extent = fillsBound ? Extent(extent.limit()) : Extent(kDynamic, extent.limit());
  types.push_back(tensorOf(extents, getElementTypeOrSelf(op.getOperand())));
  return success();
}
LogicalResult SetDimensionSizeOp::verify() { return verifyInferredTypes(*this, "", ""); }

} // namespace mlir::stablehlo
