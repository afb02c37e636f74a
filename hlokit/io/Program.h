#pragma once

#include "hlokit/portable/Forms.h"

// With the header above, all that a tool needs to load, transform and print a program.

namespace hlokit {

/// Runs passes written as for `--pass-pipeline`, with or without `builtin.module(...)` around them.
mlir::LogicalResult runPipeline(mlir::ModuleOp module, llvm::StringRef pipeline);

} // namespace hlokit
