#pragma once

#include "hlokit/raising/Raiser.h"

namespace hlokit::raising {

/// The op that makes `value`, before any layout ops and converts.
mlir::Operation *sourceOf(mlir::Value value);

/// What a sum adds up, or null for any other op.
mlir::Operation *summand(mlir::Operation *op);

} // namespace hlokit::raising
