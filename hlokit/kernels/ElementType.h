#pragma once

#include "llvm/ADT/StringRef.h"

#include <complex>
#include <cstdint>

namespace hlokit {

/// Elements are laid out as in NumPy with ml_dtypes: a boolean is a byte that holds 0 or 1, and a
/// type of less than eight bits fills the low bits of a byte whose other bits are zero.
enum class ElementType : uint8_t {
  // clang-format off
  Bool,
  I2, I4, I8, I16, I32, I64,
  U2, U4, U8, U16, U32, U64,
  F4E2M1FN, F6E2M3FN, F6E3M2FN,
  F8E3M4, F8E4M3, F8E4M3FN, F8E4M3FNUZ, F8E4M3B11FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0FNU,
  BF16, F16, F32, F64,
  C64, C128,
  // clang-format on
};
constexpr int elementTypeCount = static_cast<int>(ElementType::C128) + 1;

constexpr bool isSigned(ElementType t) { return t >= ElementType::I2 && t <= ElementType::I64; }
constexpr bool isUnsigned(ElementType t) { return t >= ElementType::U2 && t <= ElementType::U64; }
constexpr bool isInteger(ElementType t) { return isSigned(t) || isUnsigned(t); }
constexpr bool isComplex(ElementType t) { return t >= ElementType::C64; }
constexpr bool isFloat(ElementType t) { return t >= ElementType::F4E2M1FN && !isComplex(t); }

int bitWidth(ElementType type);
inline int byteWidth(ElementType type) { return (bitWidth(type) + 7) / 8; }

/// The name that NumPy or ml_dtypes gives the type, such as "float32" or "float8_e4m3fn".
llvm::StringRef numpyName(ElementType type);

/// The type that arithmetic on `type` is done in, which holds all its values: Bool, I32, I64, U32,
/// U64, F32, F64, C64 or C128.
ElementType computeType(ElementType type);

/// Calls `action` with a zero of the C++ type of `computeType(type)`. That of Bool is uint8_t.
template <typename Action>
decltype(auto) withComputeType(ElementType type, Action &&action) {
  switch (computeType(type)) {
  case ElementType::Bool: // NOLINT(bugprone-branch-clone): the types differ.
    return action(uint8_t());
  case ElementType::I32:
    return action(int32_t());
  case ElementType::I64:
    return action(int64_t());
  case ElementType::U32:
    return action(uint32_t());
  case ElementType::U64:
    return action(uint64_t());
  case ElementType::F32:
    return action(float());
  case ElementType::F64:
    return action(double());
  case ElementType::C64:
    return action(std::complex<float>());
  default:
    return action(std::complex<double>());
  }
}

struct Bits128 {
  uint64_t low, high;
};

/// Calls `action` with a zero of a C++ type that is good for moving elements of `type`.
template <typename Action>
decltype(auto) withBitsOf(ElementType type, Action &&action) {
  switch (byteWidth(type)) {
  case 1: // NOLINT(bugprone-branch-clone): the types differ.
    return action(uint8_t());
  case 2:
    return action(uint16_t());
  case 4:
    return action(uint32_t());
  case 8:
    return action(uint64_t());
  default:
    return action(Bits128());
  }
}

template <typename T>
concept ComplexNumber = std::same_as<T, std::complex<typename T::value_type>>;

} // namespace hlokit
