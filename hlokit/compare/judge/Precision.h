#pragma once

#include "hlokit/interpreter/Interpreter.h"

namespace hlokit {

/// Of a float type, or of the parts of a complex one.
struct Precision {
  static Precision of(ElementType type, mlir::MLIRContext *context);

  bool isNarrow() const { return epsilon > 1e-6; }

  /// The gap between 1 and the next number.
  double epsilon;
  double smallestNormal, largest;
};

/// The largest gap and the smallest range among the float types in the function's module.
Precision coarsestPrecision(mlir::func::FuncOp function);

/// How far a result may be off before any noise has been measured, as a share of an element and of
/// the typical size of all. Libraries' `exp` and `tanh` are off by some dozen units in f32, but
/// narrower types are computed in f32, and only rounded.
struct Slack {
  static Slack of(ElementType type, mlir::MLIRContext *context);

  double ofElement = 0, ofTypical = 0, least = 0;
};

} // namespace hlokit
