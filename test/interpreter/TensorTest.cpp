#include "hlokit/interpreter/Tensor.h"

#include <gtest/gtest.h>
#include <numeric>
#include <random>

using namespace hlokit;
using namespace mlir;

namespace {

std::vector<ElementType> narrowFloats() {
  std::vector<ElementType> types;
  for (int type = int(ElementType::F4E2M1FN); type < int(ElementType::F32); ++type)
    types.push_back(ElementType(type));
  return types;
}

Tensor counting(ArrayRef<int64_t> shape) {
  Tensor tensor = Tensor::allocate(ElementType::I32, shape);
  std::iota(tensor.data<int32_t>(), tensor.data<int32_t>() + tensor.size(), 0);
  return tensor;
}

TEST(Tensor, EveryElementTypeGoesThroughAttributes) {
  MLIRContext context;
  for (int i = 0; i < elementTypeCount; ++i) {
    auto type = ElementType(i);
    EXPECT_EQ(elementTypeOf(toMlirType(type, &context)), type);
    for (const Tensor &tensor : {counting({3, 4}).as(type), counting({0, 2}).as(type),
                                 Tensor::scalar(type, 1).broadcast({5})}) {
      Tensor back = Tensor::fromAttribute(tensor.toAttribute(&context));
      EXPECT_EQ(back.shape, tensor.shape);
      EXPECT_EQ(back.integers(), tensor.integers()) << numpyName(type).str();
    }
  }
}

TEST(Tensor, NarrowFloatsConvertAsAPFloatDoes) {
  MLIRContext context;
  for (ElementType type : narrowFloats()) {
    SCOPED_TRACE(numpyName(type).str());
    const llvm::fltSemantics &semantics =
        cast<FloatType>(toMlirType(type, &context)).getFloatSemantics();
    Tensor codes =
        counting(1 << bitWidth(type)).as(bitWidth(type) > 8 ? ElementType::U16 : ElementType::U8);
    Dims numbers = codes.integers();
    codes.type = type;
    Tensor wide = codes.as(ElementType::F64);

    // Each value, the tie between it and the next, and the doubles on either side of that tie.
    std::vector<double> probes;
    for (int64_t code : numbers) {
      APFloat exact(semantics, APInt(bitWidth(type), code));
      double value = wide.data<double>()[code];
      ASSERT_EQ(std::isnan(value), exact.isNaN()) << code;
      if (exact.isNaN())
        continue;
      ASSERT_EQ(value, exact.convertToDouble()) << code;
      double tie = code + 1 < numbers.size() ? (value + wide.data<double>()[code + 1]) / 2 : value;
      // Ties between powers of two have no even side.
      if (std::isfinite(tie) && type != ElementType::F8E8M0FNU)
        probes.insert(probes.end(), {tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie)});
      probes.push_back(value);
    }
    Tensor rounded = Tensor::borrow(ElementType::F64, probes.size(), probes.data()).as(type);
    rounded.type = bitWidth(type) > 8 ? ElementType::U16 : ElementType::U8;
    for (auto [probe, code] : llvm::zip(probes, rounded.integers())) {
      APFloat expected(probe);
      bool isInexact = false;
      expected.convert(semantics, APFloat::rmNearestTiesToEven, &isInexact);
      ASSERT_EQ(code, expected.bitcastToAPInt().getZExtValue()) << probe;
    }
  }
}

TEST(Tensor, ViewsReadAsTheirStridesSay) {
  for (int trial = 0; trial < 300; ++trial) {
    std::mt19937 random(trial);
    Dims shape(random() % 4 + 1), order(shape.size());
    for (int64_t &size : shape)
      size = random() % (trial % 10 ? 6 : 40) + 1;
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    Tensor base = counting(shape), view = base.transposed(order);
    if (trial % 3 == 0)
      view = view.reversed(random() % shape.size());
    if (trial % 4 == 0)
      view.strides[random() % shape.size()] = 0;

    Dims expected, steps = rowMajorStrides(view.shape);
    for (int64_t i = 0; i < view.size(); ++i) {
      expected.push_back(view.data<int32_t>() - base.data<int32_t>());
      for (int64_t d = 0; d < view.rank(); ++d)
        expected.back() += i / steps[d] % view.shape[d] * view.strides[d];
    }
    ASSERT_EQ(view.dense().integers(), expected);
    ASSERT_EQ(view.integers(), expected);
    ASSERT_EQ(view.reshaped(shape).integers(), expected);
    ASSERT_EQ(view.reshaped({1, view.shape[0], view.size() / view.shape[0], 1}).integers(),
              expected);
  }
}

TEST(Tensor, IsWrittenInPlaceOnlyByItsSoleOwner) {
  Tensor tensor = counting({4});
  std::byte *memory = tensor.bytes;
  EXPECT_NE(Tensor(tensor).writable().bytes, memory);
  EXPECT_FALSE(Tensor::borrow(ElementType::I32, {4}, memory).isWritable());
  EXPECT_EQ(std::move(tensor).writable().bytes, memory);
}

TEST(Tensor, RefusesImpossibleSizes) {
  EXPECT_THROW(Tensor::allocate(ElementType::F32, {-1}), RunError);
  EXPECT_THROW(Tensor::allocate(ElementType::F32, {1LL << 50}), RunError);
  EXPECT_THROW(Tensor::allocate(ElementType::F32, {1LL << 32, 1LL << 32}), RunError);
}

} // namespace
