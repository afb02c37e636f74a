#include "hlokit/kernels/Shortcuts.h"

#include "hlokit/kernels/Elementwise.h"
#include "hlokit/kernels/NarrowFloats.h"

#include <bit>
#include <functional>

namespace hlokit {
namespace {

struct Rotate {
  [[gnu::always_inline]] uint32_t operator()(uint32_t x, uint32_t left) const {
    return std::rotl(x, int(left % 32)) & (left <= 32 ? ~0U : 0);
  }
};

struct RotateXor {
  [[gnu::always_inline]] uint32_t operator()(uint32_t x, uint32_t left, uint32_t y) const {
    return Rotate()(x, left) ^ y;
  }
};

struct AddThree {
  [[gnu::always_inline]] uint32_t operator()(uint32_t a, uint32_t b, uint32_t c) const {
    return a + b + c;
  }
};

/// It is rounded twice.
struct MultiplyAdd {
  [[gnu::always_inline]] float operator()(float a, float b, float c) const { return a * b + c; }
};

struct SubtractMultiply {
  [[gnu::always_inline]] float operator()(float a, float b, float c) const { return (a - b) * c; }
};

/// With a reciprocal that is a little too large, an exact quotient stays at or above its integer,
/// and no other quotient of 32 bits reaches the next.
template <typename T, bool isRemainder>
void divideByScalar(void *__restrict out, const void *__restrict a, const void *__restrict b,
                    const void *, int64_t count, int64_t) {
  auto *to = static_cast<uint32_t *>(out);
  const auto *from = static_cast<const T *>(a);
  T divisor = *static_cast<const T *>(b);
  double reciprocal = divisor ? (1 + 0x1p-50) / divisor : 0;
  auto fill = [&](auto quotientOf) __attribute__((always_inline)) {
    for (int64_t i = 0; i < count; ++i) {
      uint32_t quotient = quotientOf(from[i]);
      to[i] = isRemainder ? from[i] - quotient * divisor : quotient;
    }
  };
  if (divisor == 0)
    fill([](T) { return -1; });
  else if (std::is_signed_v<T> && divisor == T(-1))
    fill([](T x) { return -uint32_t(x); });
  else
    fill([reciprocal](T x) { return T(x * reciprocal); });
}

template <typename T, typename Function, unsigned... masks>
LoopsOnScalars formsOf() {
  LoopsOnScalars forms = {};
  ((forms[masks] = vectorized<mapLoop<T, Function, masks>>()), ...);
  return forms;
}

LoopsOnScalars onlyForm(unsigned mask, Loop loop) {
  LoopsOnScalars forms = {};
  forms[mask] = loop;
  return forms;
}

template <typename T>
Loop onStored(Loop loop) {
  using enum Reducer;
  using Bits = std::make_unsigned_t<T>;
  constexpr ElementType wide = std::is_signed_v<T> ? ElementType::I32 : ElementType::U32;
  static const std::pair<Loop, Loop> table[] = {
      {reducerLoop(Add, wide), vectorLoop<Bits>(std::plus<Bits>())},
      {loopOf(Arithmetic::Subtract, wide), vectorLoop<Bits>(std::minus<Bits>())},
      {reducerLoop(And, wide), vectorLoop<Bits>(std::bit_and<Bits>())},
      {reducerLoop(Or, wide), vectorLoop<Bits>(std::bit_or<Bits>())},
      {reducerLoop(Xor, wide), vectorLoop<Bits>(std::bit_xor<Bits>())},
      {reducerLoop(Maximum, wide), vectorLoop<T>([](T a, T b) { return a < b ? b : a; })},
      {reducerLoop(Minimum, wide), vectorLoop<T>([](T a, T b) { return a < b ? a : b; })}};
  for (auto [usual, narrow] : table)
    if (usual == loop)
      return narrow;
  return nullptr;
}

template <typename T>
void interleave(void *__restrict out, const void *__restrict a, const void *__restrict b,
                const void *, int64_t count, int64_t) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<T *>(out)[2 * i] = static_cast<const T *>(a)[i];
    static_cast<T *>(out)[2 * i + 1] = static_cast<const T *>(b)[i];
  }
}

} // namespace

Loop onStoredIntegers(Loop loop, ElementType stored) {
  switch (stored) {
  case ElementType::I8:
    return onStored<int8_t>(loop);
  case ElementType::U8:
    return onStored<uint8_t>(loop);
  case ElementType::I16:
    return onStored<int16_t>(loop);
  case ElementType::U16:
    return onStored<uint16_t>(loop);
  default:
    return nullptr;
  }
}

Loop interleaveLoop(ElementType type) {
  return byteWidth(type) == 2   ? vectorized<interleave<uint16_t>>()
         : byteWidth(type) == 4 ? vectorized<interleave<uint32_t>>()
                                : nullptr;
}

Loop rotateLoop() { return vectorLoop<uint32_t>(Rotate()); }

Loop mergedLoop(Loop inner, Loop outer) {
  using enum ElementType;
  using enum Reducer;
  static const std::array<Loop, 3> table[] = {
      {reducerLoop(Multiply, F32), reducerLoop(Add, F32), vectorLoop<float>(MultiplyAdd())},
      {loopOf(Arithmetic::Subtract, F32), reducerLoop(Multiply, F32),
       vectorLoop<float>(SubtractMultiply())},
      {reducerLoop(Add, U32), reducerLoop(Add, U32), vectorLoop<uint32_t>(AddThree())},
      {rotateLoop(), reducerLoop(Xor, U32), vectorLoop<uint32_t>(RotateXor())},
      {narrowFloat(BF16).loop, widenFloat(BF16).loop, roundingLoop(BF16)},
      {narrowFloat(F16).loop, widenFloat(F16).loop, roundingLoop(F16)}};
  for (auto [first, second, merged] : table)
    if (first == inner && second == outer)
      return merged;
  return nullptr;
}

const LoopsOnScalars *onScalars(Loop loop) {
  using enum ElementType;
  using enum Arithmetic;
  static const std::pair<Loop, LoopsOnScalars> table[] = {
      {reducerLoop(Reducer::Add, F32), formsOf<float, std::plus<float>, 1, 2>()},
      {reducerLoop(Reducer::Multiply, F32), formsOf<float, std::multiplies<float>, 1, 2>()},
      {loopOf(Subtract, F32), formsOf<float, std::minus<float>, 1, 2>()},
      {loopOf(Divide, F32), formsOf<float, std::divides<float>, 1, 2>()},
      {vectorLoop<float>(MultiplyAdd()), formsOf<float, MultiplyAdd, 1, 2, 4, 5, 6>()},
      {vectorLoop<float>(SubtractMultiply()), formsOf<float, SubtractMultiply, 1, 2, 4, 5, 6>()},
      {reducerLoop(Reducer::Add, U32), formsOf<uint32_t, std::plus<uint32_t>, 1, 2>()},
      {loopOf(Divide, I32), onlyForm(2, vectorized<divideByScalar<int32_t, false>>())},
      {loopOf(Divide, U32), onlyForm(2, vectorized<divideByScalar<uint32_t, false>>())},
      {loopOf(Remainder, I32), onlyForm(2, vectorized<divideByScalar<int32_t, true>>())},
      {loopOf(Remainder, U32), onlyForm(2, vectorized<divideByScalar<uint32_t, true>>())},
      {vectorLoop<uint32_t>(AddThree()), formsOf<uint32_t, AddThree, 2, 4, 6>()},
      {vectorLoop<uint32_t>(RotateXor()), formsOf<uint32_t, RotateXor, 2>()},
      {rotateLoop(), formsOf<uint32_t, Rotate, 2>()},
      {loopOf(Comparison::Equal, I32), formsOf<int32_t, std::equal_to<>, 1, 2>()},
      {loopOf(Comparison::Less, I32), formsOf<int32_t, std::less<>, 1, 2>()},
      {loopOf(Comparison::LessEqual, I32), formsOf<int32_t, std::less_equal<>, 1, 2>()}};
  for (const auto &[usual, forms] : table)
    if (usual == loop)
      return &forms;
  return nullptr;
}

} // namespace hlokit
