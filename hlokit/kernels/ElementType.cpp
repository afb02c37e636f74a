#include "hlokit/kernels/ElementType.h"

namespace hlokit {
namespace {

struct Description {
  const char *numpyName;
  int bits;
};

// clang-format off
constexpr Description descriptions[elementTypeCount] = {
    {"bool", 1},
    {"int2", 2}, {"int4", 4}, {"int8", 8}, {"int16", 16}, {"int32", 32}, {"int64", 64},
    {"uint2", 2}, {"uint4", 4}, {"uint8", 8}, {"uint16", 16}, {"uint32", 32}, {"uint64", 64},
    {"float4_e2m1fn", 4}, {"float6_e2m3fn", 6}, {"float6_e3m2fn", 6},
    {"float8_e3m4", 8}, {"float8_e4m3", 8}, {"float8_e4m3fn", 8}, {"float8_e4m3fnuz", 8},
    {"float8_e4m3b11fnuz", 8}, {"float8_e5m2", 8}, {"float8_e5m2fnuz", 8}, {"float8_e8m0fnu", 8},
    {"bfloat16", 16}, {"float16", 16}, {"float32", 32}, {"float64", 64},
    {"complex64", 64}, {"complex128", 128},
};
// clang-format on

} // namespace

int bitWidth(ElementType type) { return descriptions[static_cast<int>(type)].bits; }

llvm::StringRef numpyName(ElementType type) {
  return descriptions[static_cast<int>(type)].numpyName;
}

ElementType computeType(ElementType type) {
  if (type == ElementType::Bool || bitWidth(type) >= 32)
    return type;
  return isSigned(type) ? ElementType::I32 : isUnsigned(type) ? ElementType::U32 : ElementType::F32;
}

} // namespace hlokit
