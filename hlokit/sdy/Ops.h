#pragma once

#include "hlokit/ir/Ops.h"
#include "hlokit/sdy/Attributes.h"

namespace mlir::sdy {

/// As a whole tensor, the op's result is its operand. Only where the pieces lie may differ.
template <typename OpType>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): mlir::Op derives from it, not OpType.
class KeepsValue : public OpTrait::TraitBase<OpType, KeepsValue> {};

} // namespace mlir::sdy

#define GET_OP_CLASSES
#include "hlokit/sdy/Collectives.h.inc"
#define GET_OP_CLASSES
#include "hlokit/sdy/Computations.h.inc"
#define GET_OP_CLASSES
#include "hlokit/sdy/Placement.h.inc"
