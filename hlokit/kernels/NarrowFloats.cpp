#include "hlokit/kernels/NarrowFloats.h"

#include "hlokit/kernels/Vectors.h"

#include <bit>
#include <cmath>

namespace hlokit {
namespace {

using enum ElementType;

/// Codes are given without the sign, apart from the NaN of the types that lack a negative zero.
struct Format {
  uint32_t mantissaBits, bias, signBit, largest, overflow, nan;
};

constexpr Format halfFormat = {10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00};

// From F4E2M1FN to F8E5M2FNUZ. The first three have neither infinity nor NaN.
constexpr Format byteFormats[] = {{1, 1, 0x08, 0x07, 0x07, 0x00},  {3, 1, 0x20, 0x1F, 0x1F, 0x00},
                                  {2, 3, 0x20, 0x1F, 0x1F, 0x00},  {4, 3, 0x80, 0x6F, 0x70, 0x78},
                                  {3, 7, 0x80, 0x77, 0x78, 0x7C},  {3, 7, 0x80, 0x7E, 0x7F, 0x7F},
                                  {3, 8, 0x80, 0x7F, 0x80, 0x80},  {3, 11, 0x80, 0x7F, 0x80, 0x80},
                                  {2, 15, 0x80, 0x7B, 0x7C, 0x7E}, {2, 16, 0x80, 0x7F, 0x80, 0x80}};

constexpr uint32_t infinityBits = 0x7F800000, quietNanBits = 0x7FC00000;

[[gnu::always_inline]] inline uint32_t encode(float value, Format format) {
  uint32_t bits = std::bit_cast<uint32_t>(value), magnitude = bits & 0x7FFFFFFF;
  uint32_t dropped = 23 - format.mantissaBits, smallestNormal = (128 - format.bias) << 23;
  uint32_t roundUp = (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
  uint32_t normal = (magnitude - (smallestNormal - (1 << 23)) + roundUp) >> dropped;
  // Adding a power of two whose last place is the smallest subnormal makes the processor round.
  uint32_t anchor = smallestNormal + (dropped << 23);
  uint32_t subnormal =
      std::bit_cast<uint32_t>(std::abs(value) + std::bit_cast<float>(anchor)) - anchor;
  uint32_t code = magnitude < smallestNormal ? subnormal : normal;
  code = code > format.largest ? format.overflow : code;
  code = magnitude > infinityBits ? format.nan : code;
  bool isUnsignedZero = code == 0 && format.nan == format.signBit;
  return bits >> 31 && !isUnsignedZero ? code | format.signBit : code;
}

[[gnu::always_inline]] inline float decode(uint32_t code, Format format) {
  uint32_t magnitude = code & (format.signBit - 1);
  uint32_t shifted = magnitude << (23 - format.mantissaBits);
  float unit = std::bit_cast<float>((128 - format.bias - format.mantissaBits) << 23);
  uint32_t bits = magnitude >> format.mantissaBits
                      ? shifted + ((127 - format.bias) << 23)
                      : std::bit_cast<uint32_t>(float(int32_t(magnitude)) * unit);
  if (magnitude > format.largest)
    bits = shifted | infinityBits;
  if (code == format.signBit && format.nan == format.signBit)
    bits = quietNanBits;
  return std::bit_cast<float>(code & format.signBit ? bits | 0x80000000 : bits);
}

template <bool isEncoding>
void convertBytes(void *__restrict out, const void *__restrict in, const void *, const void *,
                  int64_t count, int64_t formatIndex) {
  Format format = byteFormats[formatIndex];
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (isEncoding)
      static_cast<uint8_t *>(out)[i] = encode(static_cast<const float *>(in)[i], format);
    else
      static_cast<float *>(out)[i] = decode(static_cast<const uint8_t *>(in)[i], format);
  }
}

[[gnu::always_inline]] inline uint32_t roundedToBFloat(uint32_t bits) {
  bool isNan = std::isnan(std::bit_cast<float>(bits));
  return (isNan ? bits | quietNanBits : bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000;
}

struct HalvesInSoftware {
  [[gnu::always_inline]] static uint16_t narrow(float x) { return encode(x, halfFormat); }
  [[gnu::always_inline]] static float widen(uint16_t code) {
    // Processors make a NaN quiet.
    bool isNan = (code & 0x7FFF) > halfFormat.overflow;
    return decode(isNan ? code | halfFormat.nan : code, halfFormat);
  }
};

struct HalvesInHardware {
  [[gnu::always_inline]] static uint16_t narrow(float x) {
    float plain = std::isnan(x) ? std::copysign(std::bit_cast<float>(quietNanBits), x) : x;
    return std::bit_cast<uint16_t>(_Float16(plain));
  }
  [[gnu::always_inline]] static float widen(uint16_t code) { return std::bit_cast<_Float16>(code); }
};

/// The loop of `convert(Halves(), x)`, for the way that this processor converts halves.
template <typename In, typename Convert>
Loop halfLoop(Convert) {
  return withVectors([]<typename Isa>(Isa) -> Loop {
    using Halves = std::conditional_t<(Isa::bytes > 16), HalvesInHardware, HalvesInSoftware>;
    auto function = [](In x) __attribute__((always_inline)) { return Convert()(Halves(), x); };
    return Isa::template run<mapLoop<In, decltype(function)>>;
  });
}

int64_t formatIndex(ElementType type) { return int(type) - int(F4E2M1FN); }

} // namespace

CastStage widenFloat(ElementType type) {
  switch (type) {
  case BF16:
    return {vectorLoop<uint16_t>([](uint16_t code) { return uint32_t(code) << 16; }), F32};
  case F16:
    return {halfLoop<uint16_t>([](auto halves, uint16_t code) { return halves.widen(code); }), F32};
  case F8E8M0FNU:
    return {scalarLoop<uint8_t>([](uint8_t code) -> uint32_t {
              return code == 0xFF ? quietNanBits : code == 0 ? 1 << 22 : code << 23;
            }),
            F32};
  default:
    return {vectorized<convertBytes<false>>(), F32, formatIndex(type)};
  }
}

CastStage narrowFloat(ElementType type) {
  switch (type) {
  case BF16:
    return {
        vectorLoop<uint32_t>([](uint32_t bits) -> uint16_t { return roundedToBFloat(bits) >> 16; }),
        type};
  case F16:
    return {halfLoop<float>([](auto halves, float x) { return halves.narrow(x); }), type};
  case F8E8M0FNU:
    // Only powers of two and NaN. The smallest, 2^-127, is subnormal as a float.
    return {scalarLoop<uint32_t>([](uint32_t bits) -> uint8_t {
              if (bits == 0 || bits >= infinityBits)
                return 0xFF;
              return bits < 3 << 21 ? 0 : (bits + (1 << 22)) >> 23;
            }),
            type};
  default:
    return {vectorized<convertBytes<true>>(), type, formatIndex(type)};
  }
}

Loop roundingLoop(ElementType type) {
  if (type == BF16)
    return vectorLoop<uint32_t>([](uint32_t bits) { return roundedToBFloat(bits); });
  return halfLoop<float>([](auto halves, float x) { return halves.widen(halves.narrow(x)); });
}

} // namespace hlokit
