#pragma once

#include "hlokit/raising/Pairs.h"
#include "hlokit/raising/Raiser.h"

namespace hlokit::raising {

/// A rotary embedding that has been found, and how it is written as a composite.
struct Rotation {
  Pairs pairs;
  /// Both are the same complex term if the program multiplies complex numbers.
  Term *cos, *sin;
  bool isBackward;
  /// The type of the products and their sum.
  mlir::Type computed;

  /// Brings the pairs of a result at `index` into the last dimension, also from a dimension of
  /// their own beside it. `pairAxis` tells the two of a pair apart.
  bool chooseLayout(Axes &axes, Axis pairAxis, const Index &index);

  /// Gives the element type of `old`.
  Placed emit(Raiser &raiser, Axes &axes, TermWriter &writer, mlir::Value old) const;

  Index layout = {};
  Axis half = 0;
  bool isInterleaved = false;

private:
  mlir::Value rotate(Axes &axes, TermWriter &writer, llvm::ArrayRef<Placed> arguments) const;
};

} // namespace hlokit::raising
