#pragma once

#include "hlokit/kernels/ElementType.h"
#include "hlokit/kernels/Loop.h"
#include "llvm/ADT/SmallVector.h"

namespace hlokit {

/// Converts `count` dense elements on this thread, as `stablehlo.convert` does. Floats round to
/// nearest even, integers wrap, and a float saturates in an integer, where NaN gives zero.
void cast(ElementType fromType, const void *from, ElementType toType, void *to, int64_t count);

struct CastStage {
  Loop loop;
  ElementType resultType;
  int64_t parameter = 0;
};

/// The loops that `cast` applies in turn: none if the types are the same.
llvm::SmallVector<CastStage, 4> castStages(ElementType from, ElementType to);

} // namespace hlokit
