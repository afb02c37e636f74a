#pragma once

#include "hlokit/interpreter/Interpreter.h"

namespace hlokit {

/// Floats a and b agree if |a - b| <= absolute + relative * |a|, or if both are NaN. Integers and
/// booleans must be equal.
struct Tolerance {
  double absolute = 1e-5, relative = 1e-4;
};

/// What `diff`, `check` and `extract` share.
struct CompareOptions {
  bool isCancelled() const { return run.isCancelled && run.isCancelled(); }

  /// Without them, each trial makes up its own.
  std::optional<Tensors> inputs;
  uint64_t seed = 0;
  /// How many trials to make, or else just which one, from 1. Zero leaves the choice open.
  unsigned trials = 0, onlyTrial = 0;
  /// Of every dynamic dimension of made-up inputs.
  std::optional<int64_t> dynamicSize;
  /// Takes the place of the measured one.
  std::optional<Tolerance> tolerance;
  /// Once its `isCancelled` has said yes, it must keep doing so.
  RunOptions run;
};

} // namespace hlokit
