#pragma once

#include "hlokit/interpreter/plan/StepGraph.h"

namespace hlokit {

/// The step of a `while` whose regions have these graphs. If they compute only small tensors of
/// static shapes, it gives each a fixed place and allocates nothing from one iteration to the next.
/// Otherwise, and for profiles, it is `general`.
Step planSmallLoop(const StepGraph &condition, const StepGraph &body, Step general);

} // namespace hlokit
