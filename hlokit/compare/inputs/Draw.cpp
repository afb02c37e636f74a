#include "hlokit/compare/inputs/Draw.h"

#include "hlokit/compare/Hash.h"
#include "hlokit/compare/judge/Precision.h"
#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Parallel.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <numeric>

using namespace mlir;

namespace hlokit {
namespace {

/// Makes the elements a block at a time, so that a large weight needs no wider copy.
template <typename Number, typename Make>
Tensor generate(ElementType from, ElementType type, ArrayRef<int64_t> shape, Make make) {
  Tensor tensor = Tensor::allocate(type, shape);
  parallelFor(tensor.size(), 1 << 14, [&](int64_t begin, int64_t end) {
    std::array<Number, 512> block;
    for (; begin < end; begin += block.size()) {
      int64_t count = std::min<int64_t>(block.size(), end - begin);
      for (int64_t i = 0; i < count; ++i)
        block[i] = make(begin + i);
      cast(from, block.data(), type, tensor.bytes + begin * byteWidth(type), count);
    }
  });
  return tensor;
}

/// Nearly normal, with variance 1: the sum of two uniform numbers.
double bell(uint64_t bits) {
  return (double(int32_t(bits)) + double(int32_t(bits >> 32))) * (0x1p-31 * 1.224744871391589);
}

/// A small whole number or a half, or one of the program's thresholds or its neighbour.
double tiedValue(uint64_t bits, ArrayRef<double> thresholds, bool isWhole) {
  int64_t step = int64_t(bits >> 8 & 0xffff) % 7 - 3;
  if (thresholds.empty() || bits & 1)
    return isWhole ? step : step * 0.5;
  double threshold = thresholds[(bits >> 32) % thresholds.size()];
  int64_t beside = step / 2;
  return isWhole ? threshold + beside : threshold * (1 + beside * 0.25);
}

double drawFloat(int64_t index, uint64_t key, ArrayRef<int64_t> shape, const InputNeeds &needs,
                 const ArrayRecipe &recipe) {
  int64_t side = shape.size() >= 2 ? shape.back() : 0;
  if (recipe.keepsDomain && needs.isWellConditioned && side && shape.end()[-2] == side) {
    // Symmetric with a dominant diagonal, so positive definite.
    int64_t row = index / side % side, column = index % side;
    double value =
        bell(randomBits(key, row < column ? index : index + (column - row) * (side - 1)));
    return row == column ? 1 + std::abs(value) : value / (3.0 * side);
  }
  uint64_t bits = randomBits(key, index);
  double value = recipe.pattern == ArrayRecipe::Ties
                     ? tiedValue(bits, recipe.thresholds, /*isWhole=*/false)
                     : bell(bits) * recipe.scale;
  if (recipe.pattern == ArrayRecipe::Positive || recipe.pattern == ArrayRecipe::Negative)
    value = std::copysign(value, recipe.pattern == ArrayRecipe::Positive ? 1 : -1);
  if (!recipe.keepsDomain)
    return value;
  if (needs.isAboveOne)
    return 1 + std::abs(value);
  if (needs.isPositive)
    value = std::abs(value) + recipe.scale * (needs.isSpread ? 0.5 : 0.01);
  return needs.isWithinOne ? 0.98 * std::tanh(value) : value;
}

Tensor drawFloats(ElementType type, ArrayRef<int64_t> shape, const InputNeeds &needs,
                  const ArrayRecipe &recipe, double largest) {
  if (isComplex(type))
    return generate<std::complex<double>>(ElementType::C128, type, shape, [&](int64_t i) {
      return std::complex(drawFloat(i, recipe.key, shape, needs, recipe),
                          drawFloat(i, ~recipe.key, shape, needs, recipe));
    });
  // Most of a model is weights, whose loop is worth keeping simple.
  if (recipe.pattern == ArrayRecipe::Bell && needs.fanIn && !recipe.keepsDomain && largest > 1e4)
    return generate<double>(ElementType::F64, type, shape, [&](int64_t i) {
      return bell(randomBits(recipe.key, i)) * recipe.scale;
    });
  return generate<double>(ElementType::F64, type, shape, [&](int64_t i) {
    return std::clamp(drawFloat(i, recipe.key, shape, needs, recipe), -largest, largest);
  });
}

using WideInteger = __int128;

/// What the type can hold, and the program allows.
std::pair<WideInteger, WideInteger> allowedIntegers(Type element, ElementType type,
                                                    const InputNeeds &needs,
                                                    const ArrayRecipe &recipe) {
  WideInteger low = isSigned(type) ? -(WideInteger(1) << (bitWidth(type) - 1)) : 0;
  WideInteger high = low + (WideInteger(1) << bitWidth(type)) - 1;
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    return {quantized.getStorageTypeMin(), quantized.getStorageTypeMax()};
  IntegerRange range = needs.range;
  if (range.isBelowDynamicSize)
    range = {std::max(range.low, 0.0), std::min(range.high, recipe.dynamicSize - 1.0)};
  if (recipe.keepsDomain && needs.isPositive && range.high >= 1)
    range.low = std::max(range.low, 1.0);
  // An index goes over its whole table. A range with an open end is the trial's to choose from.
  if (std::isinf(range.low) || std::isinf(range.high))
    range = {std::clamp(recipe.integers.low, range.low, range.high),
             std::clamp(recipe.integers.high, range.low, range.high)};
  auto within = [&](double value) {
    return std::clamp(WideInteger(std::clamp(value, -0x1p70, 0x1p70)), low, high);
  };
  // Negative indices, which count from the end, are left to the trials with negative values.
  bool skipsNegatives = recipe.integers.low >= 0 && range.high >= 0;
  WideInteger first = within(skipsNegatives ? std::max(range.low, 0.0) : range.low);
  return {first, std::max(first, within(range.high))};
}

Tensor drawIntegers(Type element, ElementType type, ArrayRef<int64_t> shape,
                    const InputNeeds &needs, const ArrayRecipe &recipe) {
  auto [first, last] = allowedIntegers(element, type, needs, recipe);
  WideInteger low = first, high = last;
  if (needs.isDistinct || needs.isSorted)
    low = std::min(std::max<WideInteger>(low, 0), high);
  WideInteger span = high - low + 1;
  int64_t count = product(shape);
  // A stride that shares no factor with the span visits no place twice.
  WideInteger stride = randomBits(recipe.key, -2) % span;
  while (needs.isDistinct && span < INT64_MAX && std::gcd(int64_t(stride), int64_t(span)) != 1)
    ++stride;

  auto valueAt = [&](int64_t i) -> WideInteger {
    uint64_t bits = randomBits(recipe.key, i);
    if (needs.branches && count == 1)
      return std::clamp<WideInteger>(recipe.turn % needs.branches, isSigned(type) ? -1 : 0, 255);
    if (needs.isSorted)
      return low + span * i / count;
    if (needs.isDistinct)
      return low + (randomBits(recipe.key, -3) + stride * i) % span;
    if (recipe.pattern == ArrayRecipe::Ties)
      return std::clamp<WideInteger>(tiedValue(bits, recipe.thresholds, /*isWhole=*/true), low,
                                     high);
    // The ends of a range are where faults are.
    if (count == 1 ? recipe.turn % 4 == 1 : count >= 4 && i % (count / 2) == 1)
      return (count == 1 ? recipe.turn % 8 == 1 : i == 1) ? high : low;
    return low + WideInteger((unsigned __int128)bits * span >> 64);
  };
  return generate<int64_t>(ElementType::I64, type, shape, [&](int64_t i) {
    WideInteger value = valueAt(i);
    return int64_t(value == 0 && needs.isNonzero ? 1 : value);
  });
}

/// Masks are mostly true. Single booleans go through their combinations.
Tensor drawBooleans(ArrayRef<int64_t> shape, const ArrayRecipe &recipe) {
  bool isSingle = product(shape) == 1;
  return generate<uint8_t>(ElementType::Bool, ElementType::Bool, shape, [&](int64_t i) {
    if (isSingle)
      return recipe.turn % 2 == 0;
    if (recipe.pattern == ArrayRecipe::Positive || recipe.pattern == ArrayRecipe::Negative)
      return recipe.pattern == ArrayRecipe::Positive;
    return randomBits(recipe.key, i) % 8 < (recipe.pattern == ArrayRecipe::Ties ? 2 : 5);
  });
}

} // namespace

Tensor drawArray(Type element, ArrayRef<int64_t> shape, const InputNeeds &needs,
                 const ArrayRecipe &recipe) {
  ElementType type = *elementTypeOf(element);
  if (type == ElementType::Bool)
    return drawBooleans(shape, recipe);
  if (isInteger(type))
    return drawIntegers(element, type, shape, needs, recipe);
  return drawFloats(type, shape, needs, recipe, Precision::of(type, element.getContext()).largest);
}

} // namespace hlokit
