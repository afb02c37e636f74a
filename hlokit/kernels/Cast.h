#pragma once

#include "hlokit/kernels/ElementType.h"

namespace hlokit {

/// Converts `count` dense elements on this thread, as `stablehlo.convert` does. Floats round to
/// nearest even, integers wrap, and a float saturates in an integer, where NaN gives zero.
void cast(ElementType fromType, const void *from, ElementType toType, void *to, int64_t count);

} // namespace hlokit
