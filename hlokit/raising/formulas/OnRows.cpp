// Holds a function of a row to a definition.

#include "hlokit/raising/formulas/Corners.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

/// Weights are compared each by its own size, since their logarithm may be taken. In a row with a
/// negative number, one near 0 is a difference, and only as exact as the others.
double errorOfRows(ArrayRef<double> actual, ArrayRef<double> expected) {
  double largest = 0;
  for (size_t start = 0; start < actual.size(); start += Probe::rowLength) {
    ArrayRef<double> row = expected.slice(start, Probe::rowLength);
    double floor = 1e-280;
    for (double number : row)
      if (std::isfinite(number))
        floor = std::max(floor, -number);
    for (auto [got, wanted] : llvm::zip(actual.drop_front(start), row))
      if (got != wanted && !(std::isnan(got) && std::isnan(wanted)))
        largest = std::max(largest, largestError(got, wanted, floor));
  }
  return largest;
}

bool isRead(const Probe &probe, Role role) {
  return llvm::any_of(probe.steps, [&](const Probe::Step &step) {
    return step.kind == Kind::Opaque && step.constant == double(role);
  });
}

/// With a neutral scale and bias, and with ones that differ along a row.
double errorOn(const Contest &contest, const Samples &x) {
  SmallVector<Samples, kRoles> inputs = contest.inputsFor(x);
  auto error = [&] {
    return errorOfRows(contest.candidate.run(inputs, {contest.share}),
                       contest.definition.run(inputs, {contest.share}));
  };
  double largest = error();
  bool hasScale = isRead(contest.candidate, kScale), hasBias = isRead(contest.candidate, kBias);
  if (!hasScale && !hasBias)
    return largest;
  for (double size : {1.0, 1e15}) {
    for (size_t i = 0; i < x.size(); ++i) {
      inputs[kScale][i] = hasScale ? size * (1.9 - 0.45 * (i % Probe::rowLength)) : 1;
      inputs[kBias][i] = hasBias ? (hasScale ? size : 1) * (0.3 * (i % 5) - 0.7) : 0;
    }
    largest = std::max(largest, error());
  }
  return largest;
}

/// The logarithm of a softmax is -infinity for a low score, which a log_softmax never gives.
bool underflows(const Contest &contest) {
  Samples x = probeRows({3000});
  for (double &score : x)
    score -= 3000;
  return llvm::any_of(contest.candidate.run(contest.inputsFor(x), {contest.share}),
                      [](double number) { return !std::isfinite(number); });
}

/// Not subtracting the maximum is a spelling too, so no exponential of these may overflow.
Samples scoreRows() {
  Samples rows = probeRows({1e-6, 0.1, 1, -3, 12, -40, 300});
  for (double shift : {-200.0, 200.0})
    for (double number : probeRows({2}))
      rows.push_back(number + shift);
  llvm::append_range(rows, probeRows({1}));
  rows.end()[-1] = rows.end()[-6] = -INFINITY;
  rows.resize(rows.size() + Probe::rowLength, -INFINITY);
  return rows;
}

Samples rowsOfAllSizes() {
  Samples sizes = {1e-30, -1e-24, 1e-20, 1e9, -1e12};
  for (int exponent = -16; exponent <= 6; ++exponent)
    sizes.push_back(std::pow(10, exponent) * (exponent % 2 == 0 ? 1 : -1));
  sizes.push_back(0);
  return probeRows(sizes);
}

} // namespace

Difference compareOnRows(const Contest &contest) {
  bool takesMasked = contest.spec.takesMasked;
  // An unbiased variance is off by 1 / 2N, which no allowance for rounded constants may cover.
  double tolerance = takesMasked ? 1e-9 : std::min(1e-6, 0.1 / (contest.share * Probe::rowLength));
  double error = errorOn(contest, probeRows({takesMasked ? 1 : 1e6}));
  if (error > tolerance)
    return {error, llvm::formatv("its results are off by {0:e1}", error), /*isFar=*/error > 0.3};
  Samples rows = takesMasked ? scoreRows() : rowsOfAllSizes();
  if (errorOn(contest, rows) > tolerance)
    return {0, takesMasked ? "it differs on very small, large or masked inputs"
                           : "it differs on very small or large inputs, as it does if epsilon is "
                             "in another place"};
  if (takesMasked && underflows(contest))
    return {0, "it gives no finite number for a score that is far below the others"};
  if (!areCornersAccountedFor(contest, rows))
    return {0, "it has a clip, a select or a guard that the definition lacks"};
  return {error};
}

} // namespace hlokit::raising
