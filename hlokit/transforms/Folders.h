#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace hlokit {

/// Gives StableHLO's and CHLO's ops their own folders, which need the interpreter.
void registerFolders(mlir::DialectRegistry &registry);

} // namespace hlokit
