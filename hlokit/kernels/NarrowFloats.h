#pragma once

#include "hlokit/kernels/Cast.h"

namespace hlokit {

/// From a float of less than 32 bits to F32, and back.
CastStage widenFloat(ElementType type);
CastStage narrowFloat(ElementType type);

} // namespace hlokit
