#include "hlokit/kernels/Contraction.h"

#include "hlokit/kernels/Cast.h"
#include "hlokit/kernels/Offsets.h"

#include <gtest/gtest.h>
#include <numeric>
#include <random>

using namespace hlokit;
using enum ElementType;

namespace {

using Number = std::complex<double>;
using Dice = std::mt19937;

template <typename T>
T oneOf(Dice &dice, std::initializer_list<T> choices) {
  return choices.begin()[dice() % choices.size()];
}

/// Small whole numbers, whose sums are exact in any order, in a random layout with no byte to spare
/// at either end. It has a stride of zero along the loops that are `absent`.
struct RandomArray {
  RandomArray(Dice &dice, ElementType type, const Dims &shape, llvm::ArrayRef<char> kinds,
              char absent)
      : view{type, nullptr, shape, Dims(shape.size())} {
    Dims order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (dice() % 4)
      std::shuffle(order.begin(), order.end(), dice);
    int64_t count = 1;
    for (int64_t d : order) {
      if (kinds[d] == absent || shape[d] == 0)
        continue;
      int64_t stride = count + (dice() % 8 == 0), extent = (shape[d] - 1) * stride;
      bool isReversed = dice() % 16 == 0;
      view.strides[d] = isReversed ? -stride : stride;
      origin += isReversed ? extent : 0;
      count += extent;
    }
    int low = isUnsigned(type) ? 0 : isInteger(type) && bitWidth(type) >= 8 ? -128 : -3;
    int range = isInteger(type) && bitWidth(type) >= 8 ? 256 : 7;
    for (int64_t i = 0; i < count; ++i)
      values.emplace_back(low + int(dice() % range), isComplex(type) ? int(dice() % 3) - 1 : 0);
    memory.resize(count * byteWidth(type));
    cast(C128, values.data(), type, memory.data(), count);
    view.bytes = memory.data() + origin * byteWidth(type);
  }

  /// Where in `values` the elements lie along some of the loops.
  std::vector<int64_t> places(int64_t first, int64_t rank) const {
    auto shape = llvm::ArrayRef(view.shape).slice(first, rank);
    std::vector<int64_t> offsets(product(shape));
    listOffsets(shape, llvm::ArrayRef(view.strides).slice(first, rank), 0, offsets.size(),
                offsets.data());
    return offsets;
  }

  View view;
  int64_t origin = 0;
  std::vector<Number> values;
  std::vector<std::byte> memory;
};

/// `kinds` has a letter for each loop: batch, row, column, and then summed.
void checkContraction(Dice &dice, std::array<ElementType, 3> types, const Dims &shape,
                      const std::vector<char> &kinds) {
  int64_t summedRank = llvm::count(kinds, 'k'), keptRank = shape.size() - summedRank;
  RandomArray lhs(dice, types[0], shape, kinds, 'n'), rhs(dice, types[1], shape, kinds, 'm');
  RandomArray out(dice, types[2], Dims(shape.begin(), shape.begin() + keptRank), kinds, 'k');
  bool accumulate = dice() % 3 == 0;
  contract({lhs.view, rhs.view, out.view, accumulate}, [] {});

  auto lhsStarts = lhs.places(0, keptRank), lhsSteps = lhs.places(keptRank, summedRank);
  auto rhsStarts = rhs.places(0, keptRank), rhsSteps = rhs.places(keptRank, summedRank);
  auto outPlaces = out.places(0, keptRank);
  for (size_t i = 0; i < outPlaces.size(); ++i) {
    const Number *a = &lhs.values[lhs.origin + lhsStarts[i]],
                 *b = &rhs.values[rhs.origin + rhsStarts[i]];
    Number &expected = out.values[out.origin + outPlaces[i]];
    Number sum = accumulate ? expected : 0;
    for (size_t k = 0; k < lhsSteps.size(); ++k)
      sum += a[lhsSteps[k]] * b[rhsSteps[k]];
    expected = sum;
  }
  // This also shows that the gaps were left alone.
  std::vector<Number> actual(out.values.size());
  cast(types[2], out.memory.data(), C128, actual.data(), actual.size());
  ASSERT_TRUE(actual == out.values)
      << numpyName(types[0]).str() << " " << std::string(kinds.begin(), kinds.end()) << " "
      << testing::PrintToString(shape) << testing::PrintToString(lhs.view.strides)
      << testing::PrintToString(rhs.view.strides) << testing::PrintToString(out.view.strides);
}

std::array<ElementType, 3> randomTypes(Dice &dice) {
  return oneOf<std::array<ElementType, 3>>(dice, {{F32, F32, F32},
                                                  {F32, F32, F32},
                                                  {F32, F32, F32},
                                                  {F64, F64, F64},
                                                  {BF16, BF16, F32},
                                                  {F16, F16, F32},
                                                  {F32, I4, F32},
                                                  {I8, BF16, F32},
                                                  {F8E4M3FN, F32, F64},
                                                  {I8, I8, I32},
                                                  {U8, I8, I32},
                                                  {I16, I16, I32},
                                                  {I4, U4, I32},
                                                  {I32, I32, I32},
                                                  {U8, U8, U32},
                                                  {I64, I8, I64},
                                                  {C64, C64, C64},
                                                  {C64, C128, C128}});
}

} // namespace

TEST(Contraction, AgreesWithPlainLoopsOnRandomLayouts) {
  Dice dice(1);
  for (int trial = 0; trial < 2000 && !HasFailure();) {
    std::vector<char> kinds;
    for (char kind : {'b', 'm', 'n'})
      kinds.insert(kinds.end(), kind == 'b' ? oneOf(dice, {0, 0, 1}) : oneOf(dice, {0, 1, 1, 1, 2}),
                   kind);
    if (dice() % 3 == 0)
      std::shuffle(kinds.begin(), kinds.end(), dice);
    kinds.insert(kinds.end(), oneOf(dice, {0, 1, 1, 1, 1, 2}), 'k');
    Dims shape;
    for (size_t d = 0; d < kinds.size(); ++d)
      shape.push_back(dice() % 100
                          ? oneOf(dice, {1, 2, 3, 4, 5, 7, 8, 13, 16, 19, 32, 49, 64, 70, 131, 300})
                          : 0);
    if (std::accumulate(shape.begin(), shape.end(), 1.0,
                        [](double all, int64_t size) { return all * (size + 1); }) > 3e5)
      continue;
    checkContraction(dice, randomTypes(dice), shape, kinds);
    ++trial;
  }
}

TEST(Contraction, AgreesWithPlainLoopsAcrossBlocks) {
  Dice dice(2);
  for (const Dims &shape : std::initializer_list<Dims>{{1100, 21, 30},
                                                       {27, 1100, 19},
                                                       {53, 35, 1601},
                                                       {1, 5, 8300},
                                                       {5, 530, 530},
                                                       {1, 1, 40001},
                                                       {3, 4, 33000}})
    for (int trial = 0; trial < 8; ++trial)
      checkContraction(dice, randomTypes(dice), shape, {'m', 'n', 'k'});
}
