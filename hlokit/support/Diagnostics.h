#pragma once

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/MLIRContext.h"

namespace hlokit {

/// "file:line:column: error: message", and a line for each note, with no final line end.
std::string describe(mlir::Diagnostic &diagnostic);

/// What stands before such a message: "file:line:column: ", or nothing for an unknown place.
std::string describe(mlir::Location location);

/// Starts an error that concerns a whole file.
mlir::InFlightDiagnostic emitFileError(mlir::MLIRContext *context, llvm::StringRef file);

} // namespace hlokit
