#include "hlokit/interpreter/ops/Sliding.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

Dims orEmpty(DenseIntElementsAttr padding) {
  return padding ? Dims(padding.getValues<int64_t>()) : Dims();
}

Sliding makeSliding(int64_t rank, ArrayRef<int64_t> strides, ArrayRef<int64_t> padding,
                    ArrayRef<int64_t> inputDilations, ArrayRef<int64_t> windowDilations) {
  if (!padding.empty() && padding.size() != 2 * rank)
    fail("padding has " + Twine(padding.size()) + " numbers for " + Twine(rank) + " dimensions");
  auto at = [](ArrayRef<int64_t> list, int64_t i, int64_t absent) {
    return list.empty() ? absent : list[i];
  };
  Sliding sliding;
  for (int64_t d = 0; d < rank; ++d)
    sliding.push_back({at(strides, d, 1), at(padding, 2 * d, 0), at(padding, 2 * d + 1, 0),
                       at(inputDilations, d, 1), at(windowDilations, d, 1)});
  return sliding;
}

Tensor viewWindows(const Tensor &input, const Tensor &padValue, ArrayRef<int64_t> windowShape,
                   const Sliding &sliding) {
  Dims shape, low, high, interior;
  bool isPadded = false;
  for (auto [size, window, slide] : llvm::zip_equal(input.shape, windowShape, sliding)) {
    auto padded = paddedSize(size, slide.padLow, slide.padHigh, slide.inputDilation - 1);
    auto span = paddedSize(window, 0, 0, slide.windowDilation - 1);
    if (!padded || !span)
      fail("the size of the padded input or of the dilated window overflows");
    shape.push_back(*padded <= 0 || *span > *padded ? 0 : (*padded - *span) / slide.stride + 1);
    low.push_back(slide.padLow);
    high.push_back(slide.padHigh);
    interior.push_back(slide.inputDilation - 1);
    isPadded |= low.back() || high.back() || interior.back();
  }
  isPadded &= !llvm::is_contained(shape, 0);
  Tensor padded = isPadded ? input.padded(padValue, low, high, interior) : input;
  llvm::append_range(shape, windowShape);
  Dims strides(shape.size());
  for (auto [d, slide] : llvm::enumerate(sliding)) {
    // A step that is never taken may be too large to multiply.
    strides[d] = padded.strides[d] * (shape[d] > 1 ? slide.stride : 1);
    strides[input.rank() + d] = padded.strides[d] * (windowShape[d] > 1 ? slide.windowDilation : 1);
  }
  return padded.strided(shape, strides);
}

} // namespace hlokit
