#pragma once

#include "hlokit/composite/Passes.h"
#include "hlokit/raising/Patterns.h"

namespace hlokit {

/// `--hlokit-raise-composites`, with more patterns than its files hold. The modules must live
/// until it has run. A module's name stands in for that of a file.
std::unique_ptr<mlir::Pass>
createRaiseCompositesPass(RaiseCompositesPassOptions options,
                          llvm::ArrayRef<raising::PatternModule> patterns);

} // namespace hlokit
