#pragma once

#include "hlokit/kernels/ElementType.h"
#include "hlokit/kernels/Loop.h"

// What the loops on all compute types share.

namespace hlokit {

/// Complex doubles are not worth compiling for every instruction set.
template <typename T, typename Function>
Loop loopOn(Function function) {
  if constexpr (sizeof(T) <= 8)
    return vectorLoop<T>(function);
  else
    return scalarLoop<T>(function);
}

/// The unsigned type in place of a signed one, whose arithmetic is the same but wraps around.
constexpr ElementType wrapping(ElementType type) {
  return type == ElementType::I32   ? ElementType::U32
         : type == ElementType::I64 ? ElementType::U64
                                    : type;
}

template <typename T>
concept Boolean = std::same_as<T, uint8_t>;

/// Complex numbers are ordered by their real parts first.
template <typename T>
[[gnu::always_inline]] inline bool isLess(T a, T b) {
  if constexpr (ComplexNumber<T>)
    return a.real() < b.real() || (a.real() == b.real() && a.imag() < b.imag());
  else
    return a < b;
}

} // namespace hlokit
