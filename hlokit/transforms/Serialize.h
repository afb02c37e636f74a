#pragma once

#include "hlokit/portable/Serialization.h"

// Unlike writeArtifact and oldestVersion, these take programs with CHLO ops, which they lower in a
// copy. The module must be valid, and is left unchanged. A failure has been reported.

namespace hlokit {

/// `target` is "X.Y.Z" or "current", or empty for the oldest version from 1.0.0 on that can hold
/// the program. Nothing is written on failure.
mlir::LogicalResult serialize(mlir::ModuleOp module, llvm::StringRef target, llvm::raw_ostream &os,
                              ArtifactOptions options = {});

/// The oldest version that `serialize` accepts for this program.
mlir::FailureOr<Version> oldestTarget(mlir::ModuleOp module);

} // namespace hlokit
