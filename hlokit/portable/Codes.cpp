#include "hlokit/portable/Codes.h"

#include "hlokit/ir/Ops.h"

namespace hlokit::portable {
namespace {

template <unsigned width, IntegerType::SignednessSemantics sign = IntegerType::Signless>
Type integer(MLIRContext *context) {
  return IntegerType::get(context, width, sign);
}

constexpr auto kUnsigned = IntegerType::Unsigned;

constexpr PlainType kPlainTypes[] = {
    {0, integer<1>},
    {2, plain<BFloat16Type>},
    {3, plain<Float16Type>},
    {4, plain<Float32Type>},
    {5, plain<Float64Type>},
    {6, plain<Float8E4M3FNType>},
    {7, plain<Float8E5M2Type>},
    {9, plain<IndexType>},
    {10, integer<4>},
    {11, integer<8>},
    {12, integer<16>},
    {13, integer<32>},
    {14, integer<64>},
    {15, integer<4, kUnsigned>},
    {16, integer<8, kUnsigned>},
    {17, integer<16, kUnsigned>},
    {18, integer<32, kUnsigned>},
    {19, integer<64, kUnsigned>},
    {22, plain<stablehlo::TokenType>},
    {27, plain<Float8E4M3FNUZType>, {0, 10}},
    {28, plain<Float8E5M2FNUZType>, {0, 10}},
    {29, plain<Float8E4M3B11FNUZType>, {0, 11}},
    {31, integer<2>, {1, 2}},
    {32, integer<2, kUnsigned>, {1, 2}},
    {33, plain<NoneType>, {1, 6}},
    {34, plain<FloatTF32Type>, {1, 6}},
    {35, plain<Float8E4M3Type>, {1, 7}},
    {36, plain<Float8E3M4Type>, {1, 7}},
    {37, plain<Float4E2M1FNType>, {1, 8}},
    {38, plain<Float6E2M3FNType>, {1, 8}},
    {39, plain<Float6E3M2FNType>, {1, 8}},
    {40, plain<Float8E8M0FNUType>, {1, 8}},
};

} // namespace

ArrayRef<PlainType> plainTypes() { return kPlainTypes; }

Version since(AttributeCode code) {
  // Codes are handed out in the order of releases.
  if (code >= AttributeCode::SubAxisInfo)
    return {1, 16};
  if (code >= AttributeCode::ResultAccuracyMode)
    return {1, 9};
  return kFirstVersion;
}

Version since(TypeCode code) {
  switch (code) {
  case TypeCode::UniformQuantizedPerAxis:
    return {0, 18};
  case TypeCode::RankedBuffer:
    return {1, 13};
  case TypeCode::Future:
    return {1, 15};
  default:
    return kFirstVersion;
  }
}

} // namespace hlokit::portable
