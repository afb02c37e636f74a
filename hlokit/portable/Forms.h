#pragma once

#include "hlokit/support/Files.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

// Loading a program from any of its stored forms. A failure, or a null result, has been reported as
// a diagnostic.

namespace hlokit {

enum class Form { Text, Bytecode, Artifact };
Form formOf(llvm::StringRef content);

/// Makes text as users save it, and as later versions of MLIR print it, fit for MLIR's parser, and
/// checks it against the limits.
Buffer prepareText(Buffer text, mlir::MLIRContext *context);

/// Reads and verifies text, MLIR bytecode or a portable artifact, told apart by their content.
mlir::OwningOpRef<mlir::ModuleOp> readProgram(Buffer buffer, mlir::MLIRContext *context);

/// The same from a file, from standard input for "-", or from a folder that `hlokit.torch` saved.
/// `function` picks one of a folder's entries.
mlir::OwningOpRef<mlir::ModuleOp> loadProgram(llvm::StringRef path, mlir::MLIRContext *context,
                                              llvm::StringRef function = {});

/// Prints a verified module as text that hlokit and current StableHLO tools both read.
void printProgram(mlir::ModuleOp module, llvm::raw_ostream &os, mlir::OpPrintingFlags flags = {});

} // namespace hlokit
