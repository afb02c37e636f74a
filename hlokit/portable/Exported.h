#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

// The bytes of `jax.export.Exported.serialize()`: a FlatBuffer around an artifact.

namespace hlokit {

/// Whether `bytes` start as such a file does. They may still be damaged.
bool isExported(llvm::StringRef bytes);

/// The artifact in such a file; empty if the file is damaged.
llvm::StringRef artifactOfExported(llvm::StringRef bytes);

/// Reads that artifact, and records on `@main` how JAX calls it (see ir/ExportedCall.h). On failure
/// it emits an error and returns null.
mlir::OwningOpRef<mlir::ModuleOp> readExported(llvm::StringRef bytes, mlir::MLIRContext *context,
                                               llvm::StringRef fileName);

} // namespace hlokit
