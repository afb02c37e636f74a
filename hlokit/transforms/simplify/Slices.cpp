// Slices of slices, of concatenations and of padding, and the ops that are slices in disguise.

#include "hlokit/transforms/simplify/RuleSet.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// Which elements a slice takes.
struct SliceRange {
  SliceRange(ArrayRef<int64_t> sizes)
      : starts(sizes.size(), 0), sizes(sizes), strides(sizes.size(), 1) {}
  SliceRange(SliceOp op)
      : starts(op.getStartIndices()), sizes(shapeOf(op)), strides(op.getStrides()) {}

  /// One past the last element that is taken.
  int64_t end(size_t d) const { return starts[d] + (sizes[d] - 1) * strides[d] + 1; }

  Value from(Value source, RuleBuilder &builder) const {
    auto ends = llvm::map_to_vector(llvm::seq(sizes.size()), [&](size_t d) { return end(d); });
    return builder.emit<SliceOp>(source, starts, ends, strides);
  }

  SmallVector<int64_t> starts, sizes, strides;
};

/// Whether the result has elements, and all of the op's sizes are static.
bool isStaticAndFilled(Operation *op) {
  return op && hasStaticShape(op->getOperand(0)) && hasStaticShape(op->getResult(0)) &&
         elementCount(op->getResult(0)) != 0;
}

Value sliceOfSlice(SliceOp op, RuleBuilder &builder) {
  auto inner = producer<SliceOp>(op.getOperand());
  if (!isStaticAndFilled(inner) || !isStaticAndFilled(op))
    return {};
  SliceRange cut(op);
  for (auto [start, size, stride, offset, step] :
       llvm::zip(cut.starts, cut.sizes, cut.strides, inner.getStartIndices(), inner.getStrides())) {
    start = offset + start * step;
    stride = size == 1 ? 1 : stride * step;
  }
  return cut.from(inner.getOperand(), builder);
}

/// Leaves out the parts that the slice does not touch.
Value sliceOfConcatenation(SliceOp op, RuleBuilder &builder) {
  // Each slice goes through the parts anew.
  constexpr unsigned kMostParts = 256;
  auto whole = producer<ConcatenateOp>(op.getOperand());
  if (!whole || whole->getNumOperands() > kMostParts || !isStaticAndFilled(op) ||
      !llvm::all_of(whole.getInputs(), hasStaticShape))
    return {};
  SliceRange cut(op);
  size_t d = whole.getDimension();
  ValueRange parts = whole.getInputs();
  for (; cut.starts[d] >= shapeOf(parts.front())[d]; parts = parts.drop_front())
    cut.starts[d] -= shapeOf(parts.front())[d];
  size_t count = 0;
  int64_t covered = 0;
  while (covered < cut.end(d))
    covered += shapeOf(parts[count++])[d];
  if (count == 1)
    return cut.from(parts.front(), builder);
  SmallVector<int64_t> shape(shapeOf(whole));
  shape[d] = covered;
  if (count == whole->getNumOperands() || (!whole->hasOneUse() && shape != cut.sizes))
    return {};
  return cut.from(builder.emit<ConcatenateOp>(parts.take_front(count), d), builder);
}

/// A slice that takes only the padded tensor's own elements, or only padding.
Value sliceOfPad(SliceOp op, RuleBuilder &builder) {
  auto pad = producer<PadOp>(op.getOperand());
  if (!isStaticAndFilled(pad) || !isStaticAndFilled(op))
    return {};
  SliceRange cut(op);
  bool isInside = true;
  for (auto [d, size, low, between] : llvm::enumerate(
           shapeOf(pad.getOperand()), pad.getEdgePaddingLow(), pad.getInteriorPadding())) {
    int64_t first = cut.starts[d] - low, end = cut.end(d) - low;
    int64_t step = size > 1 ? between + 1 : 1, extent = (size - 1) * step + 1;
    if (end <= 0 || first >= extent)
      return builder.fill(pad.getPaddingValue(), op.getType());
    int64_t stride = cut.sizes[d] == 1 ? step : cut.strides[d];
    isInside &= first >= 0 && end <= extent && first % step == 0 && stride % step == 0;
    cut.starts[d] = first / step;
    cut.strides[d] = stride / step;
  }
  return isInside ? cut.from(pad.getOperand(), builder) : Value();
}

/// A start is clamped so that the block lies inside.
int64_t clampedStart(const llvm::APSInt &start, int64_t room) {
  return start.isNegative() ? 0 : int64_t(start.getLimitedValue(room));
}

Value sliceAtConstants(DynamicSliceOp op, RuleBuilder &builder) {
  if (!isStaticAndFilled(op))
    return {};
  SliceRange cut(shapeOf(op));
  for (auto [start, size, whole, index] :
       llvm::zip(cut.starts, cut.sizes, shapeOf(op.getOperand()), op.getStartIndices())) {
    std::optional<llvm::APSInt> given = integerOf(index);
    if (!given && size != whole)
      return {};
    start = given ? clampedStart(*given, whole - size) : 0;
  }
  return cut.from(op.getOperand(), builder);
}

/// A gather of one constant index vector.
Value gatherAtConstants(GatherOp op, RuleBuilder &builder) {
  GatherDimensionNumbersAttr numbers = op.getDimensionNumbers();
  auto indices = dyn_cast_if_present<DenseIntElementsAttr>(constantOf(op.getStartIndices()));
  if (!indices || !isStaticAndFilled(op) || indices.getType().getRank() > 1 ||
      numbers.getIndexVectorDim() != 0 || llvm::is_contained(op.getSliceSizes(), 0))
    return {};
  SliceRange cut(op.getSliceSizes());
  bool isUnsigned = holds(op.getStartIndices(), Elements::Unsigned);
  for (auto [d, index] : llvm::zip(numbers.getStartIndexMap(), indices))
    cut.starts[d] =
        clampedStart(llvm::APSInt(index, isUnsigned), shapeOf(op.getOperand())[d] - cut.sizes[d]);
  Value block = cut.from(op.getOperand(), builder);
  return block.getType() == op.getType() ? block : builder.emit<ReshapeOp>(op.getType(), block);
}

/// Padding that only takes elements away.
Value padAsSlice(PadOp op, RuleBuilder &builder) {
  auto isPositive = [](int64_t amount) { return amount > 0; };
  if (!isStaticAndFilled(op) || llvm::any_of(op.getEdgePaddingLow(), isPositive) ||
      llvm::any_of(op.getEdgePaddingHigh(), isPositive) ||
      llvm::any_of(op.getInteriorPadding(), isPositive))
    return {};
  SliceRange cut(shapeOf(op));
  llvm::transform(op.getEdgePaddingLow(), cut.starts.begin(), std::negate());
  return cut.from(op.getOperand(), builder);
}

} // namespace

void addSliceRules(RuleSet &rules) {
  rules.add(sliceOfSlice);
  rules.add(sliceOfConcatenation);
  rules.add(sliceOfPad);
  rules.add(sliceAtConstants);
  rules.add(gatherAtConstants);
  rules.add(padAsSlice);
}

} // namespace hlokit::simplify
