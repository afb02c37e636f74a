#pragma once

#include "hlokit/portable/Version.h"
#include "hlokit/support/Files.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

// Loading a program from any of its stored forms. A failure, or a null result, has been reported as
// a diagnostic.

namespace hlokit {

/// `Exported` is a saved `jax.export.Exported`.
enum class Form { Text, Bytecode, Artifact, Exported };
Form formOf(llvm::StringRef content);

/// The version that an artifact was written for, also within an `Exported`. Fails silently on the
/// other forms.
mlir::FailureOr<Version> storedVersion(llvm::StringRef content);

/// Makes text as users save it, and as later versions of MLIR print it, fit for MLIR's parser, and
/// checks it against the limits.
Buffer prepareText(Buffer text, mlir::MLIRContext *context);

/// Reads and verifies a program in any of the forms, which its content tells apart.
mlir::OwningOpRef<mlir::ModuleOp> readProgram(Buffer buffer, mlir::MLIRContext *context);

/// The same from a file, from standard input for "-", or from a folder that `hlokit.torch` saved.
/// `function` picks one of a folder's entries.
mlir::OwningOpRef<mlir::ModuleOp> loadProgram(llvm::StringRef path, mlir::MLIRContext *context,
                                              llvm::StringRef function = {});

/// Prints a verified module as text that hlokit and current StableHLO tools both read. Without
/// locations, the names that these gave to arguments are printed as attributes.
void printProgram(mlir::ModuleOp module, llvm::raw_ostream &os, mlir::OpPrintingFlags flags = {});

} // namespace hlokit
