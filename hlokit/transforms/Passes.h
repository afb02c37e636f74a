#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace hlokit {

#define GEN_PASS_DECL
#include "hlokit/transforms/Passes.h.inc"

/// Makes the passes of this folder available by name in pass pipelines.
void registerTransformPasses();

} // namespace hlokit
