#pragma once

#include "hlokit/portable/Version.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace hlokit {

/// Whether `bytes` are MLIR bytecode that a StableHLO serializer produced. They may still be
/// damaged.
bool isArtifact(llvm::StringRef bytes);

/// Reads and verifies an artifact of any version, or plain MLIR bytecode, and trusts nothing in it.
/// On failure it emits an error, located at `fileName` unless it concerns an op, and returns null.
/// The caller need not keep `bytes`.
mlir::OwningOpRef<mlir::ModuleOp> readArtifact(llvm::StringRef bytes, mlir::MLIRContext *context,
                                               llvm::StringRef fileName = "<artifact>");

struct ArtifactOptions {
  /// Writes every location as unknown.
  bool stripLocations = false;
};

/// Writes a verified module without CHLO ops, and leaves it unchanged. On failure it emits an
/// error and writes nothing.
mlir::LogicalResult writeArtifact(mlir::ModuleOp module, Version target, llvm::raw_ostream &os,
                                  ArtifactOptions options = {});

/// Parses "X.Y.Z" or "current". Emits an error at `location` unless we can write that version.
mlir::FailureOr<Version> parseTarget(llvm::StringRef text, mlir::Location location);

/// The oldest version that can hold a verified module without CHLO ops. If none can, it emits the
/// error that writing would give.
mlir::FailureOr<Version> oldestVersion(mlir::ModuleOp module);

} // namespace hlokit

namespace mlir::stablehlo {

/// As hlokit::readArtifact.
OwningOpRef<ModuleOp> deserializePortableArtifact(StringRef bytes, MLIRContext *context);

/// The version that an artifact was written for. Fails silently on any other bytes.
FailureOr<vhlo::Version> getPortableArtifactVersion(StringRef bytes);

} // namespace mlir::stablehlo
