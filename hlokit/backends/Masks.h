#pragma once

#include "hlokit/ir/Ops.h"

// Boolean masks, for back ends that add theirs to the scores. The masks have static shapes.

namespace hlokit {

/// Zero where `mask` is true, and else the lowest finite number, which keeps a row that is masked
/// throughout from becoming NaN. It is made right after `mask`.
mlir::Value additiveFormOf(mlir::Value mask, mlir::FloatType element);

/// Lets ops that were written for a boolean mask take any additive one. For the additive form of a
/// boolean mask, they give the same results as before.
class SplitMask {
public:
  SplitMask(mlir::OpBuilder &builder, mlir::Value additive);

  mlir::Value allowed() const { return isAllowed; }

  /// Once the users of `allowed` exist, adds the mask's other values to the scores that it selects.
  void addBiasToScores();

private:
  mlir::Value additive, isAllowed;
};

} // namespace hlokit
