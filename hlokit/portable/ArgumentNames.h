#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

// Exporters name an argument in its location, which text leaves out by default. Before such text
// is printed, the names of public functions' arguments are therefore copied into attributes.

namespace hlokit {

bool hasNamesOnlyInLocations(mlir::ModuleOp module);
void keepArgumentNames(mlir::ModuleOp module);
std::unique_ptr<mlir::Pass> createKeepArgumentNamesPass();

} // namespace hlokit
