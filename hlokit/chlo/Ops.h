#pragma once

#include "hlokit/ir/Ops.h"

#include "hlokit/chlo/Dialect.h.inc"
#include "hlokit/chlo/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "hlokit/chlo/Attributes.h.inc"

namespace mlir::chlo {

/// The op broadcasts its operands to one shape, and then is pointwise.
template <typename OpType>
class Broadcasting : public OpTrait::TraitBase<OpType, Broadcasting> {};

} // namespace mlir::chlo

#define GET_OP_CLASSES
#include "hlokit/chlo/Broadcasting.h.inc"
#define GET_OP_CLASSES
#include "hlokit/chlo/Math.h.inc"
#define GET_OP_CLASSES
#include "hlokit/chlo/Structured.h.inc"
