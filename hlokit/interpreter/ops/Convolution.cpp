#include "hlokit/interpreter/ops/Contract.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Sliding.h"
#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// A convolution is a contraction of the kernel with a view of the input's windows.
class Convolution {
public:
  template <typename Op>
  Convolution(Op op, Planner &planner)
      : numbers(op.getDimensionNumbers()), strides(orEmpty(op.getWindowStrides())),
        inputDilations(orEmpty(op.getLhsDilation())), kernelDilations(orEmpty(op.getRhsDilation())),
        featureGroups(op.getFeatureGroupCount()), batchGroups(op.getBatchGroupCount()),
        type(planner.typeOf(op.getResult())) {
    if (auto flags = op.getWindowReversal())
      for (auto [isReversed, d] : llvm::zip(*flags, numbers.getKernelSpatialDimensions()))
        if (isReversed)
          reversed.push_back(d);
  }

  void run(Call &call, ArrayRef<int64_t> padding) const {
    Tensor kernel = call.operands[1].reversed(reversed);
    Tensor windows = windowsOf(call.operands[0], kernel, padding);
    int64_t rank = kernel.rank(), groups = featureGroups * batchGroups;
    int64_t batch = numbers.getInputBatchDimension(), feature = numbers.getInputFeatureDimension();
    int64_t in = numbers.getKernelInputFeatureDimension();
    int64_t out = numbers.getKernelOutputFeatureDimension();
    int64_t batchSize = windows.shape[batch] / batchGroups, outputs = kernel.shape[out] / groups;

    Dims loops, windowStrides, kernelStrides, resultShape;
    auto addLoop = [&](int64_t size, int64_t inWindows, int64_t inKernel) {
      loops.push_back(size);
      windowStrides.push_back(inWindows);
      kernelStrides.push_back(inKernel);
    };
    for (int64_t d = 0; d < rank; ++d) {
      if (d == numbers.getOutputFeatureDimension()) {
        int64_t groupStride = batchGroups > 1 ? batchSize * windows.strides[batch]
                                              : kernel.shape[in] * windows.strides[feature];
        addLoop(groups, groupStride, outputs * kernel.strides[out]);
        addLoop(outputs, 0, kernel.strides[out]);
        resultShape.push_back(kernel.shape[out]);
        continue;
      }
      if (d == numbers.getOutputBatchDimension())
        addLoop(batchSize, windows.strides[batch], 0);
      for (auto [from, to] : llvm::zip_equal(numbers.getInputSpatialDimensions(),
                                             numbers.getOutputSpatialDimensions()))
        if (d == to)
          addLoop(windows.shape[from], windows.strides[from], 0);
      resultShape.push_back(loops.back());
    }
    for (auto [from, d] :
         llvm::zip_equal(numbers.getInputSpatialDimensions(), numbers.getKernelSpatialDimensions()))
      addLoop(kernel.shape[d], windows.strides[rank + from], kernel.strides[d]);
    addLoop(kernel.shape[in], windows.strides[feature], kernel.strides[in]);

    call.results[0] = sumProducts(call, windows.strided(loops, windowStrides),
                                  kernel.strided(loops, kernelStrides), rank + 1, type)
                          .reshaped(resultShape);
  }

private:
  Tensor windowsOf(const Tensor &input, const Tensor &kernel, ArrayRef<int64_t> padding) const {
    Sliding spatial =
        makeSliding(input.rank() - 2, strides, padding, inputDilations, kernelDilations);
    Sliding sliding(input.rank());
    Dims window(input.rank(), 1);
    for (auto [d, inKernel, slide] : llvm::zip_equal(
             numbers.getInputSpatialDimensions(), numbers.getKernelSpatialDimensions(), spatial)) {
      sliding[d] = slide;
      window[d] = kernel.shape[inKernel];
    }
    return viewWindows(input, Tensor::scalar(input.type, 0), window, sliding);
  }

  ConvDimensionNumbersAttr numbers;
  ArrayRef<int64_t> strides, inputDilations, kernelDilations;
  Dims reversed;
  int64_t featureGroups, batchGroups;
  ElementType type;
};

} // namespace

void registerConvolutions(Registry &registry) {
  registry.add<ConvolutionOp>(Quantized::Expressed, [](ConvolutionOp op, Planner &planner) -> Step {
    return [convolution = Convolution(op, planner),
            padding = orEmpty(op.getPaddingAttr())](Call &call) { convolution.run(call, padding); };
  });
  registry.add<DynamicConvOp>(Quantized::Expressed, [](DynamicConvOp op, Planner &planner) -> Step {
    return [convolution = Convolution(op, planner)](Call &call) {
      convolution.run(call, call.operands[2].integers());
    };
  });
}

} // namespace hlokit
