#pragma once

#include "hlokit/kernels/Cast.h"

namespace hlokit {

/// From a float of less than 32 bits to F32, and back.
CastStage widenFloat(ElementType type);
CastStage narrowFloat(ElementType type);

/// Narrows F32 to BF16 or F16 and widens it again.
Loop roundingLoop(ElementType type);

} // namespace hlokit
