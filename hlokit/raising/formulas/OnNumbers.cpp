// Holds a function of one number to a definition, over the whole range of its type.
//
// Between its corners such a function is smooth, so a grid of numbers tells it from another. A
// corner can hide between two of them, as in `where(abs(x - 1.2) < 1e-3, 0, gelu(x))`. So each is
// located in turn: `abs` switches at 1.2, and with that in the grid the comparison is seen to
// switch at 1.199 and 1.201. The two sides must then agree at all such places, and between them.

#include "hlokit/raising/formulas/Judge.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace hlokit::raising {
namespace {

constexpr size_t maxSwitches = 128;

Samples gridUpTo(double limit) {
  Samples grid = {0, limit, -limit};
  for (double size = 1.3e-30; size < limit;) {
    grid.insert(grid.end(), {size, -size});
    size *= size < 1e-6 || size > 1e9   ? std::max(1e3, std::sqrt(size))
            : size < 0.02 || size > 100 ? 3.1
                                        : 1.21;
  }
  llvm::sort(grid);
  return grid;
}

/// A point counts as right if it is so either exactly or as the program rounds: a polynomial for
/// erf ends at exactly 1 only in f32.
double errorAt(const Contest &contest, const Samples &x, double tolerance,
               std::optional<unsigned> equalAt = std::nullopt) {
  SmallVector<Samples, kRoles> inputs = contest.inputsFor(x);
  Samples expected = contest.expected(x),
          actual = contest.candidate.run(inputs, {.equalAt = equalAt});
  Samples rounded;
  double largest = 0;
  for (auto [i, number] : llvm::enumerate(x)) {
    // Only f64 has such numbers, whose cubes overflow in any spelling.
    if (std::abs(number) > 1e100 && !std::isfinite(actual[i] - expected[i]))
      continue;
    double floor = std::clamp(std::abs(number), 1e-30, 1.0);
    double error = largestError(actual[i], expected[i], floor);
    if (error > tolerance && rounded.empty())
      rounded = contest.candidate.run(inputs, {.rounds = true, .equalAt = equalAt});
    if (error > tolerance)
      error = std::min(error, largestError(rounded[i], expected[i], floor));
    largest = std::max(largest, error);
  }
  return largest;
}

/// Finds where one corner of a candidate switches from one side to the other.
class SwitchFinder {
public:
  SwitchFinder(const Probe &candidate, unsigned corner) {
    const Probe::Step &step = candidate.steps[corner];
    margin.steps.assign(candidate.steps.begin(), candidate.steps.begin() + corner);
    margin.add({step.operandCount() == 2 ? Kind::Subtract : Kind::Negate, step.operands});
  }

  /// The numbers on both sides of each switch, and those where it comes nearest to one.
  Samples find(Samples grid) const {
    Samples found, margins = margin.run(grid, {});
    for (size_t i = 1; i + 1 < grid.size() && found.size() < maxSwitches; ++i)
      if (double here = margins[i];
          here != 0 && margins[i - 1] / here > 1 + 1e-9 && margins[i + 1] / here > 1 + 1e-9)
        found.push_back(nearestBetween(grid[i - 1], grid[i + 1], here));
    llvm::append_range(grid, found);
    llvm::sort(grid);
    margins = margin.run(grid, {});
    for (size_t i = 1; i < grid.size() && found.size() < maxSwitches; ++i)
      if (sideOf(margins[i - 1]) != sideOf(margins[i])) {
        bisect(grid[i - 1], grid[i], found);
        if (margins[i - 1] != 0 && margins[i] != 0 && marginAt(found.back()) == 0)
          bisect(found.back(), grid[i], found);
      }
    return found;
  }

private:
  static int sideOf(double value) { return (value > 0) - (value < 0); }
  double marginAt(double x) const { return margin.trace(Samples{x}, {}).result()[0]; }

  void bisect(double low, double high, Samples &found) const {
    int side = sideOf(marginAt(low));
    for (int steps = 0; steps < 56; ++steps) {
      double middle = std::midpoint(low, high);
      (sideOf(marginAt(middle)) == side ? low : high) = middle;
    }
    found.insert(found.end(), {low, high});
  }

  double nearestBetween(double low, double high, double sign) const {
    for (int steps = 0; steps < 60; ++steps) {
      double left = std::lerp(low, high, 0.45), right = std::lerp(low, high, 0.55);
      if ((marginAt(left) < marginAt(right)) == (sign > 0))
        high = right;
      else
        low = left;
    }
    return low;
  }

  /// The difference of what the corner compares.
  Probe margin;
};

} // namespace

Difference compareOnNumbers(const Contest &contest) {
  // The floor allows for constants that are written with five digits, and for polynomials.
  double tolerance = std::max(5e-6, contest.roundoff / 8);
  auto judged = [&](double error) -> Difference {
    if (error <= tolerance)
      return {error};
    return {error, llvm::formatv("its results are off by up to {0:e1}", error)};
  };
  Samples typical = {-1.3, 2.1};
  if (largestError(contest.actual(typical), contest.expected(typical), 1) > 0.05)
    return {.error = 1, .reason = "it is another function", .isFar = true};
  Samples grid = gridUpTo(contest.limit), switches;
  double error = errorAt(contest, grid, tolerance);

  for (auto [number, step] : llvm::enumerate(contest.candidate.steps)) {
    using enum Kind;
    if (error > tolerance || !llvm::is_contained({Abs, Sign, Maximum, Minimum, Compare}, step.kind))
      continue;
    Samples found = SwitchFinder(contest.candidate, number).find(grid);
    llvm::erase_if(found, [&](double x) { return std::abs(x) > contest.limit; });
    // No double need meet a test for equality that a float does.
    using enum stablehlo::ComparisonDirection;
    if (step.kind == Compare && (step.direction == EQ || step.direction == NE) && !found.empty())
      error = std::max(error, errorAt(contest, found, tolerance, number));
    llvm::append_range(switches, found);
    if (switches.size() >= maxSwitches)
      return {1, "it has too many corners to check"};
    llvm::append_range(grid, found);
    llvm::sort(grid);
    grid.erase(llvm::unique(grid), grid.end());
  }
  if (switches.empty())
    return judged(error);
  llvm::sort(switches);
  for (size_t i = 1, count = switches.size(); i < count; ++i)
    for (double part : {0.23, 0.51, 0.79})
      switches.push_back(std::lerp(switches[i - 1], switches[i], part));
  return judged(std::max(error, errorAt(contest, switches, tolerance)));
}

} // namespace hlokit::raising
