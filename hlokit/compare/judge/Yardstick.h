#pragma once

#include "hlokit/compare/Judgement.h"
#include "hlokit/compare/Options.h"
#include "hlokit/compare/judge/Precision.h"

namespace hlokit {

/// An expected result, and how far another may be from it. Three things must hold:
///
///  - No element is further off than the type's slack, plus twice the furthest that noise moved
///    it, plus twice that distance for the median element.
///  - All together, the errors are not much larger than the noise in one sample. This finds a fault
///    of 1% in bf16, where any one element may well be off by that much.
///  - In a program with narrow floats, the errors do not amount to a common factor. Noise averages
///    out over many elements and a wrong scale does not, so this sees through a model's noise too.
class Yardstick {
public:
  Yardstick(const Tensor &expected, std::optional<Tolerance> fixed, mlir::MLIRContext *context);

  /// Takes what a run gave without jitter and with it, and the program's coarsest float type.
  void addNoise(const Tensor &plain, const Tensor &noisy, Precision coarsest);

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
  /// How far from 1 the common factor may be; none if it is not held to anything.
  std::optional<double> allowedDrift;
};

} // namespace hlokit
