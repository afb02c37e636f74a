#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace hlokit {

#define GEN_PASS_DECL
#include "hlokit/transforms/Passes.h.inc"

std::unique_ptr<mlir::Pass> createStablehloRefineArgumentsPass(mlir::TypeRange types);

/// Makes the passes of this folder available by name in pass pipelines.
void registerTransformPasses();

} // namespace hlokit
