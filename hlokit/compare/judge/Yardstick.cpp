#include "hlokit/compare/judge/Yardstick.h"

#include "hlokit/compare/Hash.h"
#include "hlokit/compare/Results.h"
#include "llvm/Support/Format.h"

#include <cfloat>
#include <set>

using namespace mlir;

namespace hlokit {
namespace {

double squared(double value) { return value * value; }

/// Where the largest error is, and how large errors get.
struct ErrorSummary {
  void add(int64_t position, double error, double size) {
    relative = std::max(relative, std::isfinite(error) ? error / size : INFINITY);
    if (error > absolute)
      absolute = error, worst = position;
  }

  void print(ArrayRef<int64_t> shape, raw_ostream &os) const {
    if (absolute == 0)
      return void(os << ", equal values");
    Dims strides = rowMajorStrides(shape), index;
    for (auto [stride, size] : llvm::zip(strides, shape))
      index.push_back(worst / stride % size);
    os << llvm::format(", largest error %.3g at ", absolute) << formatShape(index)
       << llvm::format(", largest relative error %.3g", relative);
  }

  double absolute = 0, relative = 0;
  int64_t worst = 0;
};

/// The factor by which one tensor is the other, less 1, by least squares.
struct Drift {
  void add(std::complex<double> from, std::complex<double> to, double unit) {
    along += from.real() / unit * (to.real() - from.real()) / unit;
    energy += squared(from.real() / unit);
  }
  double value() const { return energy > 0 ? along / energy : 0; }

  double along = 0, energy = 0;
};

/// Equal elements have equal rounding errors, which do not average out.
bool hasManyValues(const Tensor &tensor) {
  constexpr size_t kMany = 128;
  std::set<double> values;
  ElementReader reader(tensor);
  for (int64_t i = 0, count = tensor.size(); i < count && values.size() < kMany; ++i)
    if (double value = magnitude(reader.next()); !std::isnan(value))
      values.insert(value);
  return values.size() == kMany;
}

/// Of a sample, if there are many.
double medianOf(ArrayRef<float> values) {
  if (values.empty())
    return 0;
  std::vector<float> sample;
  for (size_t i = 0; i < std::min<size_t>(values.size(), 4096); ++i)
    sample.push_back(values[values.size() <= 4096 ? i : randomBits(0, i) % values.size()]);
  auto middle = sample.begin() + (sample.size() - 1) / 2;
  std::ranges::nth_element(sample, middle);
  return *middle;
}

} // namespace

Yardstick::Yardstick(const Tensor &expected, std::optional<Tolerance> fixed, MLIRContext *context)
    : expected(expected.dense()), fixed(fixed), context(context),
      slack(Slack::of(expected.type, context)) {}

void Yardstick::findTypicalSize() {
  if (typical)
    return;
  // By binary exponent: how many elements there are, and the sum of their squared fractions.
  constexpr int kLowest = -1074, kHighest = 1024;
  std::vector<std::pair<int64_t, double>> classes(kHighest - kLowest + 1);
  int64_t count = 0;
  ElementReader reader(expected);
  for (int64_t i = 0, size = expected.size(); i < size; ++i) {
    double value = magnitude(reader.next());
    count += std::isfinite(value);
    if (int exponent; value != 0 && std::isfinite(value)) {
      double fraction = std::frexp(value, &exponent);
      ++classes[exponent - kLowest].first;
      classes[exponent - kLowest].second += fraction * fraction;
    }
  }
  SmallVector<int> exponents;
  for (int exponent = kLowest; exponent <= kHighest; ++exponent)
    if (classes[exponent - kLowest].first)
      exponents.push_back(exponent);

  // Fills are at least 8,192, and hundreds of times the next smaller element.
  for (int64_t i = std::ssize(exponents) - 1; i >= 1 && exponents[i] >= 14; --i) {
    if (exponents[i] - exponents[i - 1] >= 8 && exponents.size() - i <= 2) {
      fillsFrom = std::ldexp(0.5, exponents[i]);
      while (exponents.size() > i)
        count -= classes[exponents.pop_back_val() - kLowest].first;
    }
  }
  double sum = 0;
  for (int exponent : exponents)
    sum += std::ldexp(classes[exponent - kLowest].second, 2 * (exponent - exponents.back()));
  typical = exponents.empty() ? 0 : std::ldexp(std::sqrt(sum / count), exponents.back());
}

void Yardstick::addNoise(const Tensor &plain, const Tensor &noisy, Precision coarsest) {
  if (plain.shape != expected.shape || noisy.shape != expected.shape)
    return;
  findTypicalSize();
  spread.resize(expected.size());
  mayOverflow.resize(expected.size());
  double unit = *typical ? *typical : 1, energy = 0;
  Drift drift;
  ElementReader plainReader(plain), noisyReader(noisy);
  for (size_t i = 0; i < spread.size(); ++i) {
    std::complex<double> a = plainReader.next(), b = noisyReader.next();
    double distance = distanceBetween(a, b) / unit;
    if (std::isinf(distance)) {
      mayOverflow[i] = true;
      continue;
    }
    spread[i] = std::max<double>(spread[i], std::min<double>(distance, FLT_MAX));
    if (magnitude(a) < fillsFrom) {
      energy += squared(distance);
      drift.add(a, b, unit);
    }
  }
  noiseEnergy = std::max(noiseEnergy, energy);
  // A back end may fold constants, which rounds them once more and scales every element alike.
  if (coarsest.isNarrow() && isFloat(expected.type) && hasManyValues(expected))
    allowedDrift =
        std::max(allowedDrift.value_or(0), 0.75 * coarsest.epsilon + 2 * std::abs(drift.value()));
}

ResultVerdict Yardstick::measure(const Tensor &given) {
  ResultVerdict verdict;
  llvm::raw_string_ostream os(verdict.text);
  os << expected.mlirType(context);
  verdict.agrees = expected.type == given.type && expected.shape == given.shape;
  if (!verdict.agrees)
    os << " against " << given.mlirType(context);
  if (expected.shape != given.shape)
    return verdict;

  Tensor actual = given.dense();
  int64_t count = expected.size(), width = byteWidth(expected.type), nans = 0;
  auto haveSameBits = [&](int64_t first, int64_t many) {
    return expected.type == actual.type &&
           (!many ||
            !memcmp(expected.bytes + first * width, actual.bytes + first * width, many * width));
  };
  if (!haveSameBits(0, count))
    findTypicalSize();
  bool isWhole = !isFloat(expected.type) && !isComplex(expected.type);
  double size = typical.value_or(0), unit = size ? size : 1, median = medianOf(spread) * unit;
  double floor = slack.least + slack.ofTypical * size + (isWhole ? 0 : 2 * median);

  ErrorSummary summary;
  Drift drift;
  double errorEnergy = 0, slackEnergy = 0;
  ElementReader expectedReader(expected), actualReader(actual);
  for (int64_t i = 0; i < count; ++i) {
    std::complex<double> a = expectedReader.next(), b = actualReader.next();
    double error = distanceBetween(a, b), own = magnitude(a);
    nans += std::isnan(own) && error == 0;
    // Two large integers can round to one double.
    if (isWhole && expected.type == actual.type && !haveSameBits(i, 1))
      error = std::max(error, 1.0);
    bool isData = own < fillsFrom && std::isfinite(error);
    if (isData && typical) {
      slackEnergy += squared((slack.ofElement * own / 2 + slack.least) / unit);
      drift.add(a, b, unit);
    }
    if (error == 0)
      continue;
    summary.add(i, error, own);
    if (isData)
      errorEnergy += squared(error / unit);
    double allowed =
        fixed ? (isWhole ? 0 : fixed->absolute + fixed->relative * own)
              : floor + slack.ofElement * own + (spread.empty() ? 0 : 2.0 * spread[i] * unit);
    verdict.outside += std::isinf(error) ? spread.empty() || !mayOverflow[i] : error > allowed;
  }
  constexpr int64_t kFewestForStatistics = 32;
  bool isOffTogether = !fixed && !isWhole && count >= kFewestForStatistics &&
                       errorEnergy > slackEnergy + 2 * noiseEnergy;
  bool isScaled = allowedDrift && std::abs(drift.value()) > *allowedDrift;

  summary.print(expected.shape, os);
  if (verdict.outside)
    os << ", " << verdict.outside << " of " << count << " elements out of tolerance";
  else if (isOffTogether)
    os << llvm::format(", in all %.2g%% off where rounding explains %.2g%%",
                       100 * std::sqrt(errorEnergy / count),
                       100 * std::sqrt((slackEnergy + 2 * noiseEnergy) / count));
  else if (isScaled)
    os << llvm::format(", in all %.4f times what was expected", 1 + drift.value());
  if (nans)
    os << ", " << nans << " of " << count << " elements NaN in both";
  verdict.agrees &= !verdict.outside && !isOffTogether && !isScaled;
  verdict.largestError = summary.absolute;
  verdict.isAllNan = count && nans == count;
  verdict.isAllNoise = median > size / 4;
  return verdict;
}

} // namespace hlokit
