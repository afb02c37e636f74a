#pragma once

#include "hlokit/portable/Serialization.h"

// Unlike writeArtifact and oldestVersion, these take programs with CHLO ops, which they lower in a
// copy. The module must be valid, and is left unchanged. A failure has been reported.

namespace hlokit {

/// `target` is "X.Y.Z" or "current", or empty for the oldest version from 1.0.0 on that can hold
/// the program as it is. Ops that a given target lacks are written with older ones where that is
/// possible. Nothing is written on failure.
mlir::LogicalResult serialize(mlir::ModuleOp module, llvm::StringRef target, llvm::raw_ostream &os,
                              ArtifactOptions options = {});

/// The oldest version that has all the ops of this program, so that none is expanded.
mlir::FailureOr<Version> oldestTarget(mlir::ModuleOp module);

} // namespace hlokit
