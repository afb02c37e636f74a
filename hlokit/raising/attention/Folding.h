#pragma once

#include "hlokit/raising/Raiser.h"

namespace hlokit::raising {

/// The elements of `value`, if a few ops compute them from constants alone and no tensor on the way
/// has more than a few million; otherwise null.
mlir::ElementsAttr computeFromConstants(Raiser &raiser, mlir::Value value);

/// Visits integers, booleans or floats in order, until `visit` returns false. Visits none of
/// another kind.
void forEachNumber(mlir::ElementsAttr elements, llvm::function_ref<bool(double)> visit);

} // namespace hlokit::raising
