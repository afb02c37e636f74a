#include "hlokit/raising/structural/Windows.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/rewrite/Builder.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

bool sumsFromZero(const Facts &facts, Operation *op) {
  return op->getNumResults() == 1 && recognizeReducer(op->getRegion(0)) == Reducer::Add &&
         facts.constantOf(op->getOperand(1)) == 0 && isOrdinary(op->getOperand(0)) &&
         isFloatTensor(op->getResult(0)) && isPlainTensor(op->getResult(0).getType());
}

using OptionalList = std::optional<ArrayRef<int64_t>>;

bool isSpread(OptionalList dilations) {
  return dilations && llvm::any_of(*dilations, [](int64_t each) { return each != 1; });
}

/// Sets the strides and the padding of `axes`, unless the padding is negative.
std::optional<Windows> sliding(Windows windows, ArrayRef<int64_t> axes, OptionalList strides,
                               std::optional<DenseIntElementsAttr> padding) {
  for (auto [axis, stride] : llvm::zip(axes, strides.value_or(ArrayRef<int64_t>())))
    windows.strides[axis] = stride;
  if (padding)
    for (auto [number, amount] : llvm::enumerate(padding->getValues<int64_t>())) {
      if (amount < 0)
        return std::nullopt;
      (number % 2 ? windows.high : windows.low)[axes[number / 2]] = amount;
    }
  return windows;
}

} // namespace

std::optional<Windows> readSlidingSums(const Facts &facts, ReduceWindowOp op) {
  if (!sumsFromZero(facts, op) || isSpread(op.getBaseDilations()) ||
      isSpread(op.getWindowDilations()))
    return std::nullopt;
  Windows found(op.getInputs()[0], op.getResult(0));
  found.window.assign(op.getWindowDimensions());
  return sliding(found, dimensionRange(0, rankOf(found.x)), op.getWindowStrides(), op.getPadding());
}

std::optional<Windows> beforePadding(const Facts &facts, Windows windows) {
  auto pad = windows.x.getDefiningOp<PadOp>();
  if (!pad || facts.constantOf(pad.getPaddingValue()) != 0 || !isOrdinary(pad.getOperand()))
    return std::nullopt;
  for (auto [low, high, before, after, between] :
       llvm::zip_equal(windows.low, windows.high, pad.getEdgePaddingLow(), pad.getEdgePaddingHigh(),
                       pad.getInteriorPadding())) {
    if (before < 0 || after < 0 || between != 0)
      return std::nullopt;
    low += before, high += after;
  }
  windows.x = pad.getOperand();
  return windows;
}

std::optional<Windows> readBlockSums(const Facts &facts, ReduceOp op) {
  Operation *reshape = beforeWidening(op.getInputs()[0]).getDefiningOp();
  if (!isa_and_present<ReshapeOp, DynamicReshapeOp>(reshape) || !sumsFromZero(facts, op))
    return std::nullopt;
  std::optional<Factors> factors = factorsOf(reshape);
  Windows found(reshape->getOperand(0), op.getResult(0));
  if (!factors || rankOf(found.sums) != rankOf(found.x))
    return std::nullopt;
  SmallVector<Factors::OfDimension> kept, summed;
  for (auto [dimension, ofIt] : llvm::enumerate(factors->results[0]))
    (llvm::is_contained(op.getDimensions(), int64_t(dimension)) ? summed : kept).push_back(ofIt);
  for (auto [axis, ofIt] : llvm::enumerate(factors->operands[0])) {
    if (ofIt == kept[axis])
      continue;
    if (ofIt.size() != 2 || kept[axis] != Factors::OfDimension{ofIt[0]} ||
        !llvm::is_contained(summed, Factors::OfDimension{ofIt[1]}) ||
        factors->factors[ofIt[1]].size == kDynamic)
      return std::nullopt;
    found.window[axis] = found.strides[axis] = factors->factors[ofIt[1]].size;
  }
  return found;
}

std::optional<Windows> readChannelSums(const Facts &facts, ConvolutionOp op) {
  ConvDimensionNumbersAttr numbers = op.getDimensionNumbers();
  int64_t feature = numbers.getInputFeatureDimension();
  ArrayRef<int64_t> axes = numbers.getInputSpatialDimensions(), kernel = shapeOf(op.getRhs());
  if (kernel[numbers.getKernelInputFeatureDimension()] != 1 || !facts.constantOf(op.getRhs()) ||
      !isPlainTensor(op.getRhs().getType()) || !isFloatTensor(op.getRhs()) ||
      llvm::is_contained(kernel, kDynamic) || op.getBatchGroupCount() != 1 ||
      isSpread(op.getLhsDilation()) || isSpread(op.getRhsDilation()) ||
      feature != numbers.getOutputFeatureDimension() ||
      axes != numbers.getOutputSpatialDimensions() ||
      kernel[numbers.getKernelOutputFeatureDimension()] != shapeOf(op.getLhs())[feature])
    return std::nullopt;
  Windows found(op.getLhs(), op.getResult());
  for (auto [axis, own] : llvm::zip_equal(axes, numbers.getKernelSpatialDimensions()))
    found.window[axis] = kernel[own];
  return sliding(found, axes, op.getWindowStrides(), op.getPadding());
}

} // namespace hlokit::raising
