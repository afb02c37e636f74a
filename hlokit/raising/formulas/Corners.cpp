// A row of eight numbers never reaches a clip at 5, so probes cannot vouch for a corner. Instead,
// each step gets the range of numbers that it can have, and a corner is closed if it then always
// goes one way. In `max(mean(x * x) - mean(x) * mean(x), 0)` the difference is a variance, so its
// range starts at 0 and the maximum is closed. In `max(variance, 1e-6)` it is open, and the
// candidate is refused unless the definition has the same corner.

#include "hlokit/raising/formulas/Corners.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

struct Interval {
  double low = -INFINITY, high = INFINITY;

  bool isPoint() const { return low == high; }
};

constexpr Interval kNotNegative = {0, INFINITY}, kEither = {0, 1};

/// The reductions and corners of a probe that may go either way.
class CornerSearch {
public:
  CornerSearch(const Contest &contest, const Probe &probe)
      : contest(contest), steps(probe.steps), rows(varied()),
        numbers(probe.trace(contest.inputsFor(rows), {contest.share})) {
    for (auto [number, step] : llvm::enumerate(steps)) {
      bool isPerRow = step.kind != Kind::Opaque || step.constant >= double(kLength);
      for (unsigned operand : ArrayRef(step.operands).take_front(step.operandCount()))
        isPerRow &= perRow[operand];
      perRow.push_back(isPerRow || isReduction(step.kind));
      Interval range = rangeOf(number);
      if (isPerRow && range.low < 0 && isVariance(number))
        range.low = 0;
      ranges.push_back(std::isnan(range.low) || std::isnan(range.high) ? Interval() : range);
    }
  }

  /// Whether it holds one number of each row to a constant.
  bool isBoundOnRows(unsigned number) const {
    const Probe::Step &step = steps[number];
    return (step.kind == Kind::Maximum || step.kind == Kind::Minimum) && perRow[number] &&
           (ranges[step.operands[0]].isPoint() || ranges[step.operands[1]].isPoint());
  }

  SmallVector<unsigned> open;

private:
  static Samples varied() {
    Samples rows = probeRows({1, -3, 0.4});
    for (size_t i = Probe::rowLength; i < rows.size(); ++i)
      rows[i] += std::sin(double(i * i));
    return rows;
  }

  /// Whether a step is a positive multiple of the variance of its row.
  bool isVariance(unsigned number) const {
    Samples ratios;
    for (size_t start = 0; start < rows.size(); start += Probe::rowLength) {
      ArrayRef<double> row = ArrayRef(rows).slice(start, Probe::rowLength);
      double mean = llvm::sum_of(row) / row.size(), spread = 0;
      for (double x : row)
        spread += (x - mean) * (x - mean);
      ratios.push_back(numbers[number][start] / spread);
    }
    return ratios[0] > 0 && largestError(ratios, Samples(ratios.size(), ratios[0]), 0) < 1e-9;
  }

  bool isEvenPower(const Probe::Step &step) const {
    const Probe::Step &exponent = steps[step.operands[1]];
    return (step.kind == Kind::Multiply && step.operands[0] == step.operands[1]) ||
           (step.kind == Kind::Power && exponent.kind == Kind::Constant &&
            std::fmod(exponent.constant, 2) == 0);
  }

  /// A comparison is accounted for itself.
  bool isOnlySquaredOrCompared(unsigned number) const {
    return number + 1 != steps.size() && llvm::all_of(steps, [&](const Probe::Step &user) {
             return isEvenPower(user) || user.kind == Kind::Compare ||
                    !llvm::is_contained(ArrayRef(user.operands).take_front(user.operandCount()),
                                        number);
           });
  }

  /// Whether a step is x, shifted or scaled by numbers of the row. The largest of that is always
  /// at the largest or the smallest x, as it is in the probes.
  bool followsData(unsigned number) const {
    const Probe::Step &step = steps[number];
    auto [a, b, c] = step.operands;
    if (step.kind == Kind::Select && ranges[a].isPoint())
      return followsData(ranges[a].low != 0 ? b : c);
    if (step.kind >= Kind::Add && step.kind <= Kind::Divide)
      return perRow[b] ? followsData(a) : step.kind != Kind::Divide && perRow[a] && followsData(b);
    return step.kind == Kind::Opaque && step.constant == double(kData);
  }

  Interval ofInput(Role role) const {
    if (role == kNumber)
      return {contest.number, contest.number};
    if (role == kLength)
      return {1, INT32_MAX};
    return role == kData ? Interval{-contest.limit, contest.limit} : Interval();
  }

  /// The answer, if it is the same wherever the two are in their ranges.
  static Interval compared(const Probe::Step &step, Interval a, Interval b) {
    SmallVector<double, 3> answers;
    auto possibly = [&](bool isPossible, double difference) {
      if (isPossible)
        answers.push_back(apply(Kind::Compare, step.direction, difference, 0, 0));
    };
    possibly(a.low < b.high, -1);
    possibly(a.low <= b.high && b.low <= a.high, 0);
    possibly(a.high > b.low, 1);
    return llvm::all_equal(answers) ? Interval{answers[0], answers[0]} : kEither;
  }

  Interval rangeOf(unsigned number) {
    using enum Kind;
    const Probe::Step &step = steps[number];
    if (step.kind == Constant)
      return {step.constant, step.constant};
    if (step.kind == Opaque)
      return ofInput(Role(step.constant));
    Interval a = ranges[step.operands[0]], b = ranges[step.operands[1]];
    auto closedIf = [&](bool isClosed, Interval range) {
      if (!isClosed)
        open.push_back(number);
      return range;
    };
    auto rising = [&] {
      return Interval{apply(step.kind, step.direction, a.low, b.low, 0),
                      apply(step.kind, step.direction, a.high, b.high, 0)};
    };
    switch (step.kind) {
    case Add:
    case And:
    case Or:
      return rising();
    case Subtract:
      return {a.low - b.high, a.high - b.low};
    case Negate:
      return {-a.high, -a.low};
    case Not:
      return {1 - a.high, 1 - a.low};
    case Multiply:
    case Divide:
    case Power:
      if (isEvenPower(step) || (a.low >= 0 && (b.low >= 0 || step.kind == Power)))
        return kNotNegative;
      return {};
    case Sum:
      return a.low >= 0 ? kNotNegative : Interval();
    case Sqrt:
    case Rsqrt:
    case Exp:
    case Exp2:
      return kNotNegative;
    case Largest:
    case Smallest:
      return closedIf(a.isPoint() || followsData(step.operands[0]), a);
    case Maximum:
    case Minimum:
      return closedIf(a.high <= b.low || b.high <= a.low, rising());
    case Abs:
      return closedIf(a.low >= 0 || isOnlySquaredOrCompared(number), {0, std::max(-a.low, a.high)});
    case Compare:
      return closedIf(compared(step, a, b).isPoint(), compared(step, a, b));
    case IsFinite:
      return closedIf(std::isfinite(a.low) && std::isfinite(a.high), {1, 1});
    case Select:
      return closedIf(a.isPoint(), a.low != 0 ? b : ranges[step.operands[2]]);
    // A curve that levels off is a clip with round corners, and may be as far out.
    case Logistic:
    case Tanh:
    case Erf:
    case Erfc:
      return closedIf(false, {});
    default:
      return closedIf(!isCorner(step.kind), {});
    }
  }

  const Contest &contest;
  ArrayRef<Probe::Step> steps;
  Samples rows;
  Probe::Trace numbers;
  /// For each step so far, its range, and whether it is the same throughout a row.
  SmallVector<Interval, 32> ranges;
  SmallVector<bool, 32> perRow;
};

/// For each sample, whether a maximum or a minimum takes the same side as for the first.
std::vector<bool> sidesTaken(const Contest &contest, const Probe &probe, unsigned corner,
                             const Samples &rows) {
  Probe::Trace numbers = probe.trace(contest.inputsFor(rows), {contest.share});
  ArrayRef<double> a = numbers[probe.steps[corner].operands[0]],
                   b = numbers[probe.steps[corner].operands[1]];
  std::vector<bool> sides;
  for (auto [x, y] : llvm::zip(a, b))
    sides.push_back((x < y) == (a[0] < b[0]));
  return sides;
}

} // namespace

bool areCornersAccountedFor(const Contest &contest, const Samples &rows) {
  Probe candidate = contest.candidate.simplified();
  CornerSearch theirs(contest, candidate);
  if (theirs.open.empty())
    return true;
  CornerSearch ours(contest, contest.definition);
  // Both sides of such a corner are probed, and since they meet, it is at the same place.
  return llvm::all_of(theirs.open, [&](unsigned corner) {
    if (!theirs.isBoundOnRows(corner))
      return false;
    std::vector<bool> sides = sidesTaken(contest, candidate, corner, rows);
    return !llvm::all_equal(sides) && llvm::any_of(ours.open, [&](unsigned own) {
      return ours.isBoundOnRows(own) && sidesTaken(contest, contest.definition, own, rows) == sides;
    });
  });
}

} // namespace hlokit::raising
