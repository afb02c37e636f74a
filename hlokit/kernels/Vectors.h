#pragma once

#include "hlokit/kernels/ElementType.h"
#include "hlokit/kernels/Loop.h"

#include <cstring>
#include <utility>

// For kernels that say themselves what stays in which register. Such a kernel is a template on one
// of the instruction sets below, and it and all that it calls are `[[gnu::always_inline]]`:
//
//   void (*kernel)(float *) = withVectors([]<typename Isa>(Isa) -> void (*)(float *) {
//     return Isa::template run<doubleAll<Isa>>;
//   });

namespace hlokit {

struct BaselineVectors {
#ifdef __aarch64__
  static constexpr int bytes = 16, registers = 32;
#else
  static constexpr int bytes = 16, registers = 16;
#endif
  template <auto kernel, typename... Arguments>
  static void run(Arguments... arguments) {
    kernel(arguments...);
  }
};

#ifdef __x86_64__
#define HLOKIT_AVX512 "avx512f,avx512bw,avx512dq,avx512vl,fma,f16c"

struct Avx2Vectors {
  static constexpr int bytes = 32, registers = 16;
  template <auto kernel, typename... Arguments>
  [[gnu::target("avx2,fma,f16c"), gnu::flatten]] static void run(Arguments... arguments) {
    kernel(arguments...);
  }
};

struct Avx512Vectors {
  static constexpr int bytes = 64, registers = 32;
  template <auto kernel, typename... Arguments>
  [[gnu::target(HLOKIT_AVX512), gnu::flatten]] static void run(Arguments... arguments) {
    kernel(arguments...);
  }
};
#endif

/// Calls `action` with the instruction set of this processor.
template <typename Action>
decltype(auto) withVectors(Action &&action) {
#ifdef __x86_64__
  if (instructionSet() == InstructionSet::Avx512)
    return action(Avx512Vectors());
  if (instructionSet() == InstructionSet::Avx2)
    return action(Avx2Vectors());
#endif
  return action(BaselineVectors());
}

inline int vectorBytes() {
  return withVectors([](auto isa) { return isa.bytes; });
}

namespace detail {
template <typename T, int lanes>
struct VectorOf {
  using Type [[gnu::vector_size(lanes * sizeof(T))]] = T;
};
} // namespace detail

template <typename T, int lanes>
using Vector = typename detail::VectorOf<T, lanes>::Type;

template <typename T>
[[gnu::always_inline]] inline T loadUnaligned(const std::byte *from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <typename T>
[[gnu::always_inline]] inline void storeUnaligned(std::byte *to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

/// Elements of `a` and `b` in turn, from their first halves or their second. With a `group`, that
/// many lanes at a time are zipped by themselves.
template <int half, int group = 0, typename V>
[[gnu::always_inline]] inline V zip(V a, V b) {
  constexpr int n = sizeof(V) / sizeof(a[0]), g = group ? group : n;
  return [&]<size_t... lane>(std::index_sequence<lane...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(a, b,
                                   (lane / g * g + half * g / 2 + lane % g / 2 + lane % 2 * n)...);
  }(std::make_index_sequence<n>());
}

/// The elements of `a` and then `b`.
template <typename V>
[[gnu::always_inline]] inline auto join(V a, V b) {
  return [&]<size_t... lane>(std::index_sequence<lane...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(a, b, lane...);
  }(std::make_index_sequence<2 * sizeof(V) / sizeof(a[0])>());
}

/// The even or the odd elements of `a` and then `b`.
template <int parity, typename V>
[[gnu::always_inline]] inline V unzip(V a, V b) {
  return [&]<size_t... lane>(std::index_sequence<lane...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(a, b, (2 * lane + parity)...);
  }(std::make_index_sequence<sizeof(V) / sizeof(a[0])>());
}

/// Combines the two halves of a vector until `left` lanes are left.
template <typename T, int count, int left, typename Function>
[[gnu::always_inline]] inline Vector<T, left> foldLanes(Vector<T, count> vector, Function combine) {
  if constexpr (count == left) {
    return vector;
  } else {
    Vector<T, count / 2> halves[2];
    std::memcpy(halves, &vector, sizeof(vector));
    return foldLanes<T, count / 2, left>(combine(halves[0], halves[1]), combine);
  }
}

/// Stand for the stored types that C++20 lacks.
enum class BFloat16Bits : uint16_t {};
enum class Float16Bits : uint16_t {};

/// Reads `lanes` elements of type `Stored`, and converts them.
template <typename T, int lanes, typename Stored>
[[gnu::always_inline]] inline Vector<T, lanes> loadConverted(const std::byte *from) {
  using Result = Vector<T, lanes>;
  if constexpr (std::same_as<Stored, T>)
    return loadUnaligned<Result>(from);
  else if constexpr (std::same_as<Stored, BFloat16Bits>)
    return Result(loadConverted<uint32_t, lanes, uint16_t>(from) << 16);
  else if constexpr (std::same_as<Stored, Float16Bits>)
    return loadConverted<T, lanes, _Float16>(from);
  else
    return __builtin_convertvector(loadUnaligned<Vector<Stored, lanes>>(from), Result);
}

/// Calls `action` with a zero of the C++ type that adds and multiplies as the real compute type
/// `type` does. Unsigned arithmetic wraps, and gives the same bits as signed.
template <typename Action>
decltype(auto) withArithmeticOf(ElementType type, Action &&action) {
  if (type == ElementType::F32)
    return action(float());
  if (type == ElementType::F64)
    return action(double());
  if (byteWidth(type) == 4)
    return action(uint32_t());
  return action(uint64_t());
}

/// What `action(Stored())` returns if `loadConverted` is quick to make a `T` of `stored`, a type
/// narrower than it, and else null.
template <typename Isa, typename T, typename Action>
auto withNarrowType(ElementType stored, Action &&action) -> decltype(action(T())) {
  if constexpr (sizeof(T) == 4)
    if (stored == ElementType::I8)
      return action(int8_t());
  if constexpr (std::same_as<T, float>) {
    if (stored == ElementType::BF16)
      return action(BFloat16Bits());
    if constexpr (Isa::bytes > 16 || Isa::registers > 16)
      if (stored == ElementType::F16)
        return action(Float16Bits());
  }
  return nullptr;
}

} // namespace hlokit
