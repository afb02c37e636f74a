#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace hlokit {

/// Adds every dialect that a program may hold.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes our passes and MLIR's generic ones available by name in pass pipelines.
void registerPasses();

} // namespace hlokit

// Where existing StableHLO code looks for them.
namespace mlir::stablehlo {
inline void registerAllDialects(DialectRegistry &registry) { hlokit::registerDialects(registry); }
using hlokit::registerPasses;
} // namespace mlir::stablehlo
