#include "hlokit/backends/quant/Steps.h"

#include "hlokit/backends/Broadcasts.h"
#include "hlokit/backends/quant/Quantized.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

constexpr StringLiteral kHeldWeight = "hlokit.held_weight";

struct Packed {
  Tensor stored;
  SmallVector<int64_t> zeroPoints;
};

/// Nothing unless the values are whole, and each channel fits the width together with zero.
std::optional<Packed> pack(const Steps &steps, int64_t bits) {
  ArrayRef<float> values(steps.values.data<float>(), steps.values.size());
  auto channels = int64_t(steps.scales.size());
  auto channelOf = [&](int64_t run) { return run % channels; };
  int64_t inner = channels == 1 ? int64_t(values.size()) : steps.inner;
  int64_t runs = int64_t(values.size()) / inner, half = int64_t(1) << (bits - 1);
  SmallVector<float> lows(channels, 0), highs(channels, 0);
  for (int64_t run = 0; run < runs; ++run) {
    float &low = lows[channelOf(run)], &high = highs[channelOf(run)];
    for (float value : values.slice(run * inner, inner)) {
      low = std::min(low, value), high = std::max(high, value);
      if (!(high - low < float(2 * half)) || value != std::floor(value))
        return std::nullopt;
    }
  }
  Packed packed{Tensor::allocate(ElementType::I8, steps.values.shape), {}};
  for (auto [low, high] : llvm::zip(lows, highs))
    packed.zeroPoints.push_back(
        std::clamp<int64_t>(0, -half - int64_t(low), half - 1 - int64_t(high)));
  for (int64_t run = 0; run < runs; ++run) {
    int64_t zeroPoint = packed.zeroPoints[channelOf(run)];
    for (int64_t i = run * inner; i < (run + 1) * inner; ++i)
      packed.stored.data<int8_t>()[i] = int8_t(int64_t(values[i]) + zeroPoint);
  }
  return packed;
}

Value emitEightBits(TensorBuilder &builder, const Packed &packed, ArrayRef<double> scales,
                    int64_t axis) {
  using namespace quant;
  Type storage = builder.getI8Type(), real = builder.getF32Type();
  Type element =
      scales.size() == 1
          ? Type(UniformQuantizedType::get(QuantizationFlags::Signed, storage, real, scales[0],
                                           packed.zeroPoints[0], -128, 127))
          : UniformQuantizedPerAxisType::get(QuantizationFlags::Signed, storage, real, scales,
                                             packed.zeroPoints, int32_t(axis), -128, 127);
  auto type = RankedTensorType::get(packed.stored.shape, element);
  Value stored =
      builder.emit<ConstantOp>(type, ElementsAttr(packed.stored.toAttribute(builder.getContext())));
  return builder.emit<UniformDequantizeOp>(type.clone(real), held(builder, stored));
}

/// Compilers take plain integers of 4 bits where they take no quantized ones. Their conversion is a
/// composite, for the profile to give a name that keeps it from being folded.
Value emitFourBits(TensorBuilder &builder, Outliner &outliner, const Packed &packed,
                   ArrayRef<double> scales, int64_t axis) {
  Attribute nibbles = packed.stored.as(ElementType::I4).toAttribute(builder.getContext());
  Value stored = held(builder, builder.emit<ConstantOp>(nibbles));
  Value value =
      outliner.wrap(builder.emit<ConvertOp>(stored, builder.getF32Type()), {"hlokit.unpack"})
          .getResult(0);
  auto byChannel = [&](const auto &numbers) {
    auto type = RankedTensorType::get(numbers.size(), builder.getF32Type());
    SmallVector<float> singles(numbers.begin(), numbers.end());
    Value list =
        builder.emit<ConstantOp>(Attribute(DenseElementsAttr::get(type, ArrayRef(singles))));
    return builder.broadcast(list, builder.sizesOf(value), axis);
  };
  if (llvm::any_of(packed.zeroPoints, [](int64_t point) { return point != 0; }))
    value = builder.emit<SubtractOp>(value.getType(), value, byChannel(packed.zeroPoints));
  return builder.emit<MulOp>(value.getType(), value, byChannel(scales));
}

} // namespace

std::optional<Steps> withScales(const Tensor &values, const Tensor &scales) {
  const float *all = scales.data<float>();
  Dims varying = varyingDimensions(scales);
  if (varying.empty())
    return Steps{values, {all[0]}};
  ArrayRef<int64_t> shape = values.shape;
  int64_t channels = product(shape.slice(varying.front(), varying.back() - varying.front() + 1));
  if (channels == values.size())
    return std::nullopt;
  Dims merged(shape.take_front(varying.front()));
  merged.push_back(channels);
  llvm::append_range(merged, shape.drop_front(varying.back() + 1));
  Steps steps{
      values.reshaped(merged), {}, product(shape.drop_front(varying.back() + 1)), varying.front()};
  for (int64_t channel = 0; channel < channels; ++channel)
    steps.scales.push_back(all[channel * steps.inner]);
  return steps;
}

Value emitStored(TensorBuilder &builder, Outliner &outliner, const Steps &steps, int64_t bits) {
  bool arePositive = llvm::all_of(steps.scales, [](double s) { return s > 0 && std::isfinite(s); });
  std::optional<Packed> packed = arePositive ? pack(steps, bits) : std::nullopt;
  if (!packed)
    return nullptr;
  return bits == 4 ? emitFourBits(builder, outliner, *packed, steps.scales, steps.axis)
                   : emitEightBits(builder, *packed, steps.scales, steps.axis);
}

Value held(TensorBuilder &builder, Value constant) {
  auto barrier = builder.emit<OptimizationBarrierOp>(constant.getType(), constant);
  barrier->setDiscardableAttr(kHeldWeight, builder.getUnitAttr());
  return barrier->getResult(0);
}

void releaseWeights(ModuleOp module) {
  module.walk([](OptimizationBarrierOp barrier) {
    if (barrier->hasAttr(kHeldWeight)) {
      barrier->replaceAllUsesWith(barrier->getOperands());
      barrier.erase();
    }
  });
}

} // namespace hlokit::targets
