#include "hlokit/kernels/Cast.h"

#include "hlokit/kernels/NarrowFloats.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace hlokit {
namespace {

using enum ElementType;

template <typename To, typename From>
[[gnu::always_inline]] inline To convert(From x) {
  if constexpr (ComplexNumber<From> && !ComplexNumber<To>) {
    return convert<To>(x.real());
  } else if constexpr (std::same_as<To, uint8_t>) {
    return x != From();
  } else if constexpr (std::floating_point<From> && std::integral<To>) {
    using Limits = std::numeric_limits<To>;
    bool isTooLarge = x >= From(Limits::max());
    From safe = x > From(Limits::min()) ? x : From(Limits::min());
    To result = To(isTooLarge || std::isnan(x) ? From() : safe);
    return isTooLarge ? Limits::max() : result;
  } else {
    return To(x);
  }
}

/// Between compute types.
Loop convertLoop(ElementType from, ElementType to) {
  return withComputeType(from, [&]<typename From>(From) {
    return withComputeType(to, []<typename To>(To) -> Loop {
      auto function = [](From x) { return convert<To>(x); };
      if constexpr (std::same_as<From, To>)
        return nullptr;
      else if constexpr (!ComplexNumber<From> && !ComplexNumber<To>)
        return vectorLoop<From>(function);
      else
        return scalarLoop<From>(function);
    });
  });
}

CastStage widen(ElementType type) {
  if (isFloat(type))
    return widenFloat(type);
  auto signExtend = [](uint8_t x, Parameter unused) {
    return int32_t(uint32_t(x) << int(unused.value)) >> int(unused.value);
  };
  if (type == I16)
    return {vectorLoop<int16_t>([](int16_t x) { return int32_t(x); }), I32};
  if (type == U16)
    return {vectorLoop<uint16_t>([](uint16_t x) { return uint32_t(x); }), U32};
  if (isSigned(type))
    return {vectorLoop<uint8_t>(signExtend), I32, 32 - bitWidth(type)};
  return {vectorLoop<uint8_t>([](uint8_t x) { return uint32_t(x); }), U32};
}

CastStage narrow(ElementType type) {
  if (isFloat(type))
    return narrowFloat(type);
  if (bitWidth(type) == 16)
    return {vectorLoop<uint32_t>([](uint32_t x) { return uint16_t(x); }), type};
  return {vectorLoop<uint32_t>([](uint32_t x, Parameter mask) { return uint8_t(x & mask.value); }),
          type, (1 << bitWidth(type)) - 1};
}

/// Clamps the compute type of a narrow integer to the range of that integer.
CastStage saturate(ElementType type) {
  if (isUnsigned(type))
    return {vectorLoop<uint32_t>(
                [](uint32_t x, Parameter largest) { return std::min<uint32_t>(x, largest.value); }),
            U32, (1 << bitWidth(type)) - 1};
  return {vectorLoop<int32_t>([](int32_t x, Parameter largest) {
            return std::min<int32_t>(std::max<int32_t>(x, ~largest.value), largest.value);
          }),
          I32, (1 << (bitWidth(type) - 1)) - 1};
}

/// Rounds to odd, so that rounding again to fewer bits is the same as having rounded once.
float roundToOdd(double x) {
  float nearest = float(x);
  uint32_t bits = std::bit_cast<uint32_t>(nearest);
  if (nearest != x && !std::isnan(x))
    bits = (bits - (std::abs(nearest) > std::abs(x))) | 1;
  return std::bit_cast<float>(bits);
}

} // namespace

llvm::SmallVector<CastStage, 4> castStages(ElementType from, ElementType to) {
  llvm::SmallVector<CastStage, 4> stages;
  if (from == to)
    return stages;
  ElementType current = computeType(from);
  auto convertTo = [&](ElementType next) {
    if (next != current)
      stages.push_back({convertLoop(current, next), next});
    current = next;
  };
  if (current != from)
    stages.push_back(widen(from));
  bool isNarrow = computeType(to) != to;
  if (isNarrow && isFloat(to) && from != F32 && bitWidth(from) >= 32) {
    convertTo(F64);
    stages.push_back({scalarLoop<double>([](double x) { return roundToOdd(x); }), F32});
  } else {
    convertTo(computeType(to));
  }
  if (isNarrow && isInteger(to) && (isFloat(from) || isComplex(from)))
    stages.push_back(saturate(to));
  if (isNarrow)
    stages.push_back(narrow(to));
  return stages;
}

void cast(ElementType fromType, const void *from, ElementType toType, void *to, int64_t count) {
  int fromWidth = byteWidth(fromType), toWidth = byteWidth(toType);
  auto stages = castStages(fromType, toType);
  if (stages.empty() && count)
    std::memcpy(to, from, count * toWidth);
  constexpr int64_t tile = 512;
  alignas(64) std::byte between[2][tile * sizeof(double)];
  for (int64_t first = 0; first < count; first += tile) {
    const void *input = static_cast<const std::byte *>(from) + first * fromWidth;
    for (size_t i = 0; i < stages.size(); ++i) {
      bool isLast = i + 1 == stages.size();
      void *output = isLast ? static_cast<std::byte *>(to) + first * toWidth : between[i % 2];
      stages[i].loop(output, input, nullptr, nullptr, std::min(tile, count - first),
                     stages[i].parameter);
      input = output;
    }
  }
}

} // namespace hlokit
