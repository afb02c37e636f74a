#pragma once

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/MLIRContext.h"

namespace hlokit {

/// Adds every dialect that a program may hold.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes our passes and MLIR's generic ones available by name in pass pipelines.
void registerPasses();

/// A context that knows every dialect. It starts no threads, so that it is safe across `fork` and
/// diagnostics arrive on the calling thread. Threads may share it once their dialects are loaded.
std::unique_ptr<mlir::MLIRContext> makeContext();

} // namespace hlokit

// Where existing StableHLO code looks for them.
namespace mlir::stablehlo {
inline void registerAllDialects(DialectRegistry &registry) { hlokit::registerDialects(registry); }
using hlokit::registerPasses;
} // namespace mlir::stablehlo
