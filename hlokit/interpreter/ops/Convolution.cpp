#include "hlokit/interpreter/ops/Contract.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Sliding.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Contraction.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Evenly spaced indices.
struct Progression {
  int64_t first, count, step;

  /// A step that is never taken may be too large to multiply.
  int64_t stride(int64_t unit) const { return count > 1 ? step * unit : 0; }
};

/// Along one dimension, the windows whose same taps meet the input and not the holes of its
/// dilation. For an input dilated by 2 and a kernel of 3, the even windows use taps 0 and 2 and the
/// odd ones tap 1. Without dilation there is one phase, of all windows and taps.
struct Phase {
  Progression windows, taps;
  /// In the padded input: where each window has its first tap, and each tap its first window.
  Progression inputOfWindows, inputOfTaps;
};

/// A spatial dimension of a convolution.
class SpatialAxis {
public:
  SpatialAxis(int64_t size, int64_t taps, WindowDimension slide) : taps(taps), slide(slide) {
    auto padded = paddedSize(size, slide.padLow, slide.padHigh, slide.inputDilation - 1);
    auto span = paddedSize(taps, 0, 0, slide.windowDilation - 1);
    if (!padded || !span)
      fail("the size of the padded input or of the dilated window overflows");
    windows = *padded <= 0 || *span > *padded ? 0 : (*padded - *span) / slide.stride + 1;
    period = slide.inputDilation / std::gcd(slide.inputDilation, slide.stride);
    padLow = llvm::divideFloorSigned(slide.padLow, slide.inputDilation);
    lead = llvm::mod(slide.padLow, slide.inputDilation);
    int64_t reach = windows ? (windows - 1) * slide.stride + *span : 0;
    int64_t needed = reach > lead ? (reach - 1 - lead) / slide.inputDilation + 1 : 0;
    if (llvm::SubOverflow(needed - size, padLow, padHigh))
      fail("the size of the padded input or of the dilated window overflows");
  }

  int64_t phaseCount() const { return std::min(period, windows); }

  Phase phase(int64_t index) const {
    int64_t dilation = slide.inputDilation, common = std::gcd(dilation, slide.windowDilation);
    auto place = [&](int64_t tap) {
      return index * slide.stride + tap * slide.windowDilation - lead;
    };
    int64_t first = 0;
    while (first < taps && place(first) % dilation != 0)
      ++first;
    int64_t tapStep = dilation / common, windowCount = (windows - 1 - index) / period + 1;
    int64_t tapCount = first < taps ? (taps - 1 - first) / tapStep + 1 : 0;
    return {
        {index, windowCount, period},
        {tapCount ? first : 0, tapCount, tapStep},
        {tapCount ? place(first) / dilation : 0, windowCount, slide.stride / (dilation / period)},
        {0, tapCount, slide.windowDilation / common}};
  }

  /// The padding is of the input as it is stored, and negative where no window reaches the end.
  int64_t windows, padLow, padHigh = 0;

private:
  int64_t taps, period;
  /// Where the first element of the padded input lies among the dilated ones.
  int64_t lead;
  WindowDimension slide;
};

/// A convolution is a contraction of the kernel with a view of the input's windows, for each phase.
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
    matchComplexity(call.operands.take_front(2), type);
    Tensor input = call.operands[0], kernel = call.operands[1].reversed(reversed);
    Sliding sliding =
        makeSliding(input.rank() - 2, strides, padding, inputDilations, kernelDilations);
    SmallVector<SpatialAxis, 3> axes;
    Dims shape(input.rank()), low(input.rank()), high(input.rank());
    shape[numbers.getOutputBatchDimension()] =
        input.shape[numbers.getInputBatchDimension()] / batchGroups;
    shape[numbers.getOutputFeatureDimension()] =
        kernel.shape[numbers.getKernelOutputFeatureDimension()];
    for (auto [slide, inInput, inKernel, inOutput] : llvm::zip_equal(
             sliding, numbers.getInputSpatialDimensions(), numbers.getKernelSpatialDimensions(),
             numbers.getOutputSpatialDimensions())) {
      const SpatialAxis &axis =
          axes.emplace_back(input.shape[inInput], kernel.shape[inKernel], slide);
      shape[inOutput] = axis.windows;
      low[inInput] = axis.padLow;
      high[inInput] = axis.padHigh;
    }

    Tensor sums = Tensor::allocate(accumulatorType(input.type, kernel.type, type), shape);
    if (sums.size() > 0) {
      // A depthwise convolution would convert each element anew for each tap.
      if (featureGroups == shape[numbers.getOutputFeatureDimension()] && input.type != sums.type) {
        input = input.as(sums.type);
        kernel = kernel.as(sums.type);
      }
      input = input.padded(Tensor::scalar(input.type, 0), low, high);
      forEachPhase(axes, [&](ArrayRef<Phase> phases) {
        contract(contractionOf(input, kernel, sums, phases), [&] { call.checkCancelled(); });
      });
    }
    call.results[0] = sums.as(type);
  }

private:
  static void forEachPhase(ArrayRef<SpatialAxis> axes, function_ref<void(ArrayRef<Phase>)> action) {
    for (int64_t index = 0;; ++index) {
      SmallVector<Phase, 3> phases;
      int64_t digits = index;
      for (const SpatialAxis &axis : axes) {
        phases.push_back(axis.phase(digits % axis.phaseCount()));
        digits /= axis.phaseCount();
      }
      if (digits > 0)
        return;
      action(phases);
    }
  }

  Contraction contractionOf(const View &input, const View &kernel, const View &sums,
                            ArrayRef<Phase> phases) const {
    Contraction loops = {{input.type, input.bytes, {}, {}},
                         {kernel.type, kernel.bytes, {}, {}},
                         {sums.type, sums.bytes, {}, {}}};
    auto extend = [](View &view, Progression indices, int64_t unit) {
      view.bytes += indices.first * unit * byteWidth(view.type);
      view.shape.push_back(indices.count);
      view.strides.push_back(indices.stride(unit));
    };
    auto addLoop = [&](int64_t size, int64_t inInput, int64_t inKernel,
                       std::optional<int64_t> inSums) {
      extend(loops.lhs, {0, size, 1}, inInput);
      extend(loops.rhs, {0, size, 1}, inKernel);
      if (inSums)
        extend(loops.out, {0, size, 1}, *inSums);
    };
    int64_t batch = input.strides[numbers.getInputBatchDimension()];
    int64_t feature = input.strides[numbers.getInputFeatureDimension()];
    int64_t in = numbers.getKernelInputFeatureDimension(),
            out = numbers.getKernelOutputFeatureDimension();
    int64_t groups = featureGroups * batchGroups, outputs = kernel.shape[out] / groups;
    int64_t batchSize = sums.shape[numbers.getOutputBatchDimension()];

    for (auto [d, stride] : llvm::enumerate(sums.strides)) {
      if (d == numbers.getOutputFeatureDimension()) {
        addLoop(groups, batchGroups > 1 ? batchSize * batch : kernel.shape[in] * feature,
                outputs * kernel.strides[out], outputs * stride);
        addLoop(outputs, 0, kernel.strides[out], stride);
      }
      if (d == numbers.getOutputBatchDimension())
        addLoop(batchSize, batch, 0, stride);
      for (auto [phase, from, to] : llvm::zip_equal(phases, numbers.getInputSpatialDimensions(),
                                                    numbers.getOutputSpatialDimensions()))
        if (d == to) {
          extend(loops.lhs, phase.inputOfWindows, input.strides[from]);
          extend(loops.rhs, phase.windows, 0);
          extend(loops.out, phase.windows, stride);
        }
    }
    for (auto [phase, from, d] : llvm::zip_equal(phases, numbers.getInputSpatialDimensions(),
                                                 numbers.getKernelSpatialDimensions())) {
      extend(loops.lhs, phase.inputOfTaps, input.strides[from]);
      extend(loops.rhs, phase.taps, kernel.strides[d]);
    }
    addLoop(kernel.shape[in], feature, kernel.strides[in], std::nullopt);
    return loops;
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
