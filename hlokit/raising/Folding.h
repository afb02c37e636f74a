#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hlokit::raising {

struct FoldingReach {
  /// Of any tensor on the way.
  int64_t mostElements;
  /// Gives the function that an op calls. Without it, calls are not followed.
  std::function<mlir::func::FuncOp(mlir::Operation *)> calleeOf = nullptr;
};

/// The elements of `value`, if a few ops compute them from constants alone; otherwise null.
mlir::ElementsAttr computeFromConstants(mlir::Value value, const FoldingReach &reach);

/// Visits integers, booleans or floats in order, until `visit` returns false. Visits none of
/// another kind.
void forEachNumber(mlir::ElementsAttr elements, llvm::function_ref<bool(double)> visit);

} // namespace hlokit::raising
