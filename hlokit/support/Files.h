#pragma once

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

// The path "-" is standard input or output. A failure has been reported as a diagnostic.

namespace hlokit {

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

/// Aligned as MLIR's bytecode reader needs it for resources.
std::unique_ptr<llvm::WritableMemoryBuffer> copyBuffer(llvm::StringRef content,
                                                       llvm::StringRef name);

/// Text that was saved as UTF-16 or with a byte order mark, as plain UTF-8.
Buffer withoutByteOrderMark(Buffer text);

/// Null on failure.
Buffer readFile(llvm::StringRef path, mlir::MLIRContext *context);

/// Replaces a file by what `write` writes, or leaves it as it was if anything fails. The file keeps
/// its permissions, and a symbolic link its target. A device or a pipe is written directly.
mlir::LogicalResult writeFile(llvm::StringRef path, mlir::MLIRContext *context,
                              llvm::function_ref<mlir::LogicalResult(llvm::raw_ostream &)> write);

/// Lets `writeFile` install signal handlers that remove its temporary file. This is for programs;
/// a library leaves signals to its host.
void removeUnfinishedFilesOnSignal();

} // namespace hlokit
