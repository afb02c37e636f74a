#include "hlokit/backends/expand/Expansions.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

using List = SmallVector<int64_t>;

List orOnes(std::optional<ArrayRef<int64_t>> list, size_t count) {
  return list && !list->empty() ? List(*list) : List(count, 1);
}

bool areOnes(ArrayRef<int64_t> list) { return llvm::count(list, 1) == list.size(); }

bool isTransposedConvolution(Operation *op) {
  return !areOnes(orOnes(cast<ConvolutionOp>(op).getLhsDilation(), 0));
}

/// Pads some dimensions with zeros. `steps` are the new distances between their elements.
Value padAlong(TensorBuilder &builder, Value value, ArrayRef<int64_t> dimensions,
               ArrayRef<int64_t> lows, ArrayRef<int64_t> highs, ArrayRef<int64_t> steps) {
  List low(shapeOf(value).size(), 0), high = low, interior = low, shape(shapeOf(value));
  for (auto [i, d] : llvm::enumerate(dimensions)) {
    low[d] = lows[i], high[d] = highs[i], interior[d] = steps[i] - 1;
    shape[d] = low[d] + (shape[d] - 1) * steps[i] + 1 + high[d];
  }
  if (areOnes(steps) && lows == ArrayRef(List(lows.size(), 0)) && lows == highs)
    return value;
  return builder.emit<PadOp>(tensorType(value).clone(shape), value,
                             builder.zeros(getElementTypeOrSelf(value), {}), low, high, interior);
}

/// Kernels for transposed convolutions agree on the full one, where every overlap of the kernel and
/// the input gives an element. Any other padding only crops that, or adds zeros. With a stride, or
/// in three dimensions, the zeros are put into the input instead.
Replacements fullTransposedConvolution(TensorBuilder &builder, Operation *op) {
  auto own = cast<ConvolutionOp>(op);
  ConvDimensionNumbersAttr numbers = own.getDimensionNumbers();
  ArrayRef<int64_t> spatial = numbers.getInputSpatialDimensions();
  size_t count = spatial.size();
  List zeros(count, 0), ones(count, 1), steps = orOnes(own.getLhsDilation(), count);
  if (count > 2 || !areOnes(orOnes(own.getWindowStrides(), count))) {
    Value spread = padAlong(builder, own.getLhs(), spatial, zeros, zeros, steps);
    auto plain = cast<ConvolutionOp>(copyWith(builder, op, {spread, own.getRhs()}));
    plain.removeLhsDilationAttr();
    return {plain};
  }

  Value kernel = padAlong(builder, own.getRhs(), numbers.getKernelSpatialDimensions(), zeros, zeros,
                          orOnes(own.getRhsDilation(), count));
  List given = own.getPadding() && !own.getPadding()->empty()
                   ? List(own.getPadding()->getValues<int64_t>())
                   : List(2 * count, 0);
  List shape(own.getType().getShape()), full, lows, highs;
  for (size_t i = 0; i < count; ++i) {
    int64_t overhang = shapeOf(kernel)[numbers.getKernelSpatialDimensions()[i]] - 1;
    full.append(2, overhang);
    lows.push_back(given[2 * i] - overhang);
    highs.push_back(given[2 * i + 1] - overhang);
    shape[numbers.getOutputSpatialDimensions()[i]] -= lows.back() + highs.back();
  }
  auto whole = cast<ConvolutionOp>(
      copyWith(builder, op, {own.getLhs(), kernel}, own.getType().clone(shape)));
  whole.removeRhsDilationAttr();
  whole.setPaddingAttr(DenseIntElementsAttr::get(
      RankedTensorType::get({int64_t(count), 2}, builder.getI64Type()), full));
  return {padAlong(builder, whole, numbers.getOutputSpatialDimensions(), lows, highs, ones)};
}

constexpr NamedExpansion kConvolution = {
    "transposed_convolution",
    {"stablehlo.convolution", isTransposedConvolution, fullTransposedConvolution}};

} // namespace

ArrayRef<NamedExpansion> convolutionExpansions() { return kConvolution; }

} // namespace hlokit::targets
