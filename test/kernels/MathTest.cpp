#include "hlokit/kernels/Elementwise.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

using namespace hlokit;

namespace {

/// Bit patterns from all over the range, ordinary values, and the special ones.
std::vector<float> samples(int seed) {
  std::vector<float> values;
  std::mt19937 random(seed);
  const float specials[] = {0,    1,    2,     3,      0.5,      1e-45, 1e-38,
                            88.7, 88.8, 103.9, 3.4e38, INFINITY, NAN};
  for (float special : specials)
    for (int i = 0; i < 100; ++i)
      values.push_back(i % 2 ? special : -special);
  std::shuffle(values.begin(), values.end(), random);
  for (int i = 0; i < 100'000; ++i) {
    values.push_back(std::bit_cast<float>(uint32_t(random())));
    values.push_back(std::normal_distribution<float>(0, i % 2 ? 1 : 20)(random));
  }
  // Long runs with nothing unusual in them take quicker loops.
  for (float low : {-86.f, 1e-3f})
    for (int i = 0; i < 20'000; ++i)
      values.push_back(std::uniform_real_distribution<float>(low, 86)(random));
  return values;
}

void expectAccurate(Transcendental operation, double (*exact)(double, double)) {
  std::vector<float> x = samples(1), y = samples(2), results(x.size());
  for (size_t i = 0; i < x.size(); i += 1000)
    loopOf(operation, ElementType::F32)(&results[i], &x[i], &y[i], nullptr,
                                        std::min<size_t>(1000, x.size() - i), 0);
  for (size_t i = 0; i < x.size(); ++i) {
    float expected = exact(x[i], y[i]);
    if (std::isnan(expected)) {
      ASSERT_TRUE(std::isnan(results[i])) << x[i] << ", " << y[i];
      continue;
    }
    int64_t ulps = int64_t(std::bit_cast<uint32_t>(results[i])) - std::bit_cast<uint32_t>(expected);
    ASSERT_LE(std::abs(ulps), 2) << x[i] << ", " << y[i] << " gives " << results[i];
  }
}

#define ACCURACY_TEST(name, expression)                                                            \
  TEST(FloatFunctions, name##IsWithinTwoUlps) {                                                    \
    expectAccurate(Transcendental::name, [](double x, double y) { return expression; });           \
  }

ACCURACY_TEST(Rsqrt, 1 / std::sqrt(x))
ACCURACY_TEST(Exp, std::exp(x))
ACCURACY_TEST(Expm1, std::expm1(x))
ACCURACY_TEST(Log, std::log(x))
ACCURACY_TEST(Log1p, std::log1p(x))
ACCURACY_TEST(Logistic, 1 / (1 + std::exp(-x)))
ACCURACY_TEST(Tanh, std::tanh(x))
ACCURACY_TEST(Sine, std::sin(x))
ACCURACY_TEST(Cosine, std::cos(x))
ACCURACY_TEST(Tan, std::tan(x))
ACCURACY_TEST(Power, std::pow(x, y))

} // namespace
