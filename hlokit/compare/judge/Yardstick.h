#pragma once

#include "hlokit/compare/Judgement.h"
#include "hlokit/compare/Options.h"
#include "hlokit/compare/judge/Precision.h"

namespace hlokit {

/// An expected result, and how far another may be from it. Two things must hold:
///
///  - No element is further off than the type's slack, plus twice the furthest that noise moved
///    it, plus twice that distance for the median element.
///  - All together, the errors are not much larger than the noise in one sample. This finds a fault
///    of 1% in bf16, where any one element may well be off by that much.
class Yardstick {
public:
  Yardstick(const Tensor &expected, std::optional<Tolerance> fixed, mlir::MLIRContext *context);

  /// Takes what a run gave without jitter and with it.
  void addNoise(const Tensor &plain, const Tensor &noisy);

  ResultVerdict measure(const Tensor &actual);

private:
  void findTypicalSize();

  Tensor expected;
  std::optional<Tolerance> fixed;
  mlir::MLIRContext *context;
  Slack slack;
  /// The root mean square of the elements below `fillsFrom`. Distances are kept as multiples of it.
  std::optional<double> typical;
  /// Elements from this size on are no data, as with -1e9 for a masked score.
  double fillsFrom = INFINITY;
  /// For each element, the furthest that noise moved it.
  std::vector<float> spread;
  /// Whether noise made a NaN or an infinity come or go.
  std::vector<bool> mayOverflow;
  /// The largest sum of squared distances among the samples.
  double noiseEnergy = 0;
};

} // namespace hlokit
