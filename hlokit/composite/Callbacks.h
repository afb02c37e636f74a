#pragma once

#include "hlokit/composite/Outliner.h"

// Rewrites that ask a callback, for front ends in other languages. The callback sees the ops of the
// given module, which is never changed, and so may keep them. After it fails it is not asked again.
// The result is a new, verified module; or null, when the callback failed or an error was reported.

namespace hlokit {

/// Makes a composite of each op for which `choose` describes one, as the wrapping pass does.
mlir::OwningOpRef<mlir::ModuleOp> wrapChosenOps(
    mlir::ModuleOp module,
    llvm::function_ref<mlir::FailureOr<std::optional<CompositeInfo>>(mlir::Operation *)> choose);

/// Replaces each op or composite called `name` with a call to the entry function of the module that
/// `provide` gives for it, unless that is null. The module may be of any context, and must live
/// until the next question. One question covers all ops of equal types, attributes and regions.
mlir::OwningOpRef<mlir::ModuleOp>
replaceNamedOps(mlir::ModuleOp module, llvm::StringRef name,
                llvm::function_ref<mlir::FailureOr<mlir::ModuleOp>(mlir::Operation *)> provide);

} // namespace hlokit
