#include "hlokit/raising/Probe.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

/// A select that takes the larger or the smaller of what it compares, as that; else the step.
Probe::Step asExtremum(const Probe::Step &step, ArrayRef<Probe::Step> earlier) {
  using enum stablehlo::ComparisonDirection;
  if (step.kind != Kind::Select)
    return step;
  const Probe::Step &test = earlier[step.operands[0]];
  auto [a, b, unused] = test.operands;
  if (test.kind != Kind::Compare || test.direction == EQ || test.direction == NE ||
      std::minmax(a, b) != std::minmax(step.operands[1], step.operands[2]))
    return step;
  bool takesLarger = (test.direction == GT || test.direction == GE) == (step.operands[1] == a);
  return {.kind = takesLarger ? Kind::Maximum : Kind::Minimum,
          .operands = {a, b, 0},
          .isDouble = step.isDouble};
}

} // namespace

unsigned Probe::Step::operandCount() const {
  using enum Kind;
  if (kind == Opaque || kind == Constant)
    return 0;
  if (kind == Select)
    return 3;
  return 1 +
         llvm::is_contained(
             {Add, Subtract, Multiply, Divide, Power, Maximum, Minimum, Compare, And, Or}, kind);
}

Probe Probe::simplified() const {
  SmallVector<Step, 32> merged;
  SmallVector<unsigned, 32> places;
  auto renumbered = [&](Step step) {
    for (auto [number, operand] : llvm::enumerate(step.operands))
      operand = number < step.operandCount() ? places[operand] : 0;
    return step;
  };
  for (const Step &old : steps) {
    Step step = asExtremum(renumbered(old), merged);
    places.push_back(llvm::find(merged, step) - merged.begin());
    if (places.back() == merged.size())
      merged.push_back(step);
  }

  SmallVector<bool, 32> isNeeded(merged.size());
  isNeeded[places.back()] = true;
  for (size_t number = merged.size(); number-- > 0;)
    for (unsigned operand :
         ArrayRef(merged[number].operands).take_front(merged[number].operandCount()))
      isNeeded[operand] |= isNeeded[number];
  Probe probe;
  places.clear();
  for (auto [step, stays] : llvm::zip_equal(merged, isNeeded))
    places.push_back(stays ? probe.add(renumbered(step)) : 0);
  return probe;
}

Probe::Trace Probe::trace(ArrayRef<Samples> inputs, const Options &options) const {
  Trace found;
  size_t count = found.length = inputs[0].size();
  found.numbers.resize(steps.size() * count);
  for (auto [number, step] : llvm::enumerate(steps)) {
    double *out = &found.numbers[number * count];
    const double *a = found[step.operands[0]].data(), *c = found[step.operands[2]].data();
    const double *b = options.equalAt == number ? a : found[step.operands[1]].data();
    if (step.kind == Kind::Opaque) {
      llvm::copy(inputs[size_t(step.constant)], out);
    } else if (step.kind == Kind::Constant) {
      std::fill_n(out, count, step.constant);
    } else if (isPointwise(step.kind)) {
      for (size_t i = 0; i < count; ++i)
        out[i] = apply(step.kind, step.direction, a[i], b[i], c[i]);
    } else {
      Kind combine = step.kind == Kind::Sum       ? Kind::Add
                     : step.kind == Kind::Largest ? Kind::Maximum
                                                  : Kind::Minimum;
      for (size_t row = 0; row < count; row += rowLength) {
        double total = a[row];
        for (size_t i = row + 1; i < row + rowLength; ++i)
          total = apply(combine, step.direction, total, a[i], 0);
        std::fill_n(out + row, rowLength, step.kind == Kind::Sum ? options.share * total : total);
      }
    }
    if (options.rounds && !step.isDouble)
      std::transform(out, out + count, out, [](double exact) { return float(exact); });
  }
  return found;
}

double largestError(ArrayRef<double> actual, ArrayRef<double> expected, double floor) {
  double largest = 0;
  for (auto [got, wanted] : llvm::zip(actual, expected)) {
    double error = std::abs(got - wanted) / (floor + std::abs(wanted));
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

Samples probeRows(ArrayRef<double> sizes) {
  constexpr double row[Probe::rowLength] = {0.83, -0.41, 1.0, 0.0, 0.17, -0.96, 0.62, 0.55};
  Samples rows;
  for (double size : sizes)
    for (double number : row)
      rows.push_back(size * number);
  return rows;
}

} // namespace hlokit::raising
