#pragma once

#include "hlokit/compare/Case.h"
#include "hlokit/compare/Options.h"

namespace hlokit {

/// One program of the distinct ops and composites of `whole` that give floats, each with arguments
/// of its own for the values that reached it. A model in bf16 has a few percent of noise at its
/// end, which hides an op that is wrong by 1%; here no op sees another's noise. It fails silently,
/// and also if there would be fewer than two.
mlir::FailureOr<Case> sideBySide(const Case &whole, const RunOptions &options);

} // namespace hlokit
