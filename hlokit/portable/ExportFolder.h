#pragma once

#include "hlokit/support/Files.h"

// The folder that `hlokit.torch` saves; python/hlokit/torch/store.py explains how it is written.
// `function` names one of its entries, by default `forward` or else the only one. A failure, or a
// null result, has been reported as a diagnostic.

namespace hlokit {

/// The bytes of a file, of standard input for "-", or of an entry's artifact in an export folder.
Buffer readProgramFile(llvm::StringRef path, mlir::MLIRContext *context,
                       llvm::StringRef function = {});

/// For each argument of the entry, the .npy file in which the folder holds it, or "" for one of the
/// model's own arguments. It is empty if `path` is no folder.
mlir::FailureOr<std::vector<std::string>>
suppliedArguments(llvm::StringRef path, mlir::MLIRContext *context, llvm::StringRef function = {});

/// The same, but with "" also for each buffer that any of the folder's entries updates.
mlir::FailureOr<std::vector<std::string>>
fixedArguments(llvm::StringRef path, mlir::MLIRContext *context, llvm::StringRef function = {});

} // namespace hlokit
