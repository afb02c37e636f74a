#pragma once

#include "hlokit/composite/Passes.h"

namespace hlokit {

/// `--hlokit-raise-composites`, with more patterns than its files hold. The modules are of the
/// pass's context, and must live until it has run. A module's name stands in for that of a file.
std::unique_ptr<mlir::Pass> createRaiseCompositesPass(RaiseCompositesPassOptions options,
                                                      llvm::ArrayRef<mlir::ModuleOp> patterns);

} // namespace hlokit
