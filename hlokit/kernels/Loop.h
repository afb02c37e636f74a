#pragma once

#include <cstdint>

namespace hlokit {

/// One operation on `count` dense elements of up to three inputs, none of which overlaps `out`.
using Loop = void (*)(void *out, const void *a, const void *b, const void *c, int64_t count,
                      int64_t parameter);

enum class InstructionSet { Baseline, Avx2, Avx512 };

/// The best that this processor has, unless HLOKIT_ISA is "baseline" or "avx2".
InstructionSet instructionSet();

namespace detail {
/// Complex numbers are moved in parts, since only those go into vectors.
template <typename T>
[[gnu::always_inline]] inline T load(const T *from) {
  if constexpr (requires { from->real(); })
    return {from->real(), from->imag()};
  else
    return *from;
}

template <typename T>
[[gnu::always_inline]] inline void store(T *to, T value) {
  if constexpr (requires { to->real(); })
    to->real(value.real()), to->imag(value.imag());
  else
    *to = value;
}

template <auto function, typename = decltype(function)>
struct Compiled;

template <auto function, typename Result, typename... Arguments>
struct Compiled<function, Result (*)(Arguments...)> {
#ifdef __x86_64__
  [[gnu::target("avx2,fma,bmi2"), gnu::flatten]] static Result avx2(Arguments... arguments) {
    return function(arguments...);
  }
  [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma,bmi2"), gnu::flatten]] static Result
  avx512(Arguments... arguments) {
    return function(arguments...);
  }
#endif
};
} // namespace detail

/// `function`, compiled for the instruction set of this processor. Mark what it calls
/// `[[gnu::always_inline]]`, or that is left in the baseline set.
template <auto function>
decltype(function) vectorized() {
#ifdef __x86_64__
  if (instructionSet() == InstructionSet::Avx512)
    return detail::Compiled<function>::avx512;
  if (instructionSet() == InstructionSet::Avx2)
    return detail::Compiled<function>::avx2;
#endif
  return function;
}

/// The Loop of a function object with no state. It takes one, two or three values of type `In`,
/// and then the parameter if it is a `Parameter`.
struct Parameter {
  int64_t value;
};

/// Bits 0, 1 and 2 of `scalars` say which of `a`, `b` and `c` are one element for all.
template <typename In, typename Function, unsigned scalars = 0>
void mapLoop(void *__restrict out, const void *__restrict a, const void *__restrict b,
             const void *__restrict c, int64_t count, int64_t parameter) {
  auto element = [&](int64_t i) __attribute__((always_inline)) {
    auto at = [i](const void *input, int position) {
      return detail::load(static_cast<const In *>(input) + (scalars >> position & 1 ? 0 : i));
    };
    Function f;
    if constexpr (requires { f(In()); })
      return f(at(a, 0));
    else if constexpr (requires { f(In(), In()); })
      return f(at(a, 0), at(b, 1));
    else if constexpr (requires { f(In(), In(), In()); })
      return f(at(a, 0), at(b, 1), at(c, 2));
    else if constexpr (requires { f(In(), Parameter()); })
      return f(at(a, 0), Parameter{parameter});
    else
      return f(at(a, 0), at(b, 1), Parameter{parameter});
  };
  for (int64_t i = 0; i < count; ++i)
    detail::store(static_cast<decltype(element(0)) *>(out) + i, element(i));
}

/// For example `vectorLoop<float>([](float x) { return x * x; })`.
template <typename In, typename Function>
Loop vectorLoop(Function) {
  return vectorized<mapLoop<In, Function>>();
}

/// For functions that vectors do not speed up; it is compiled once.
template <typename In, typename Function>
Loop scalarLoop(Function) {
  return mapLoop<In, Function>;
}

} // namespace hlokit
