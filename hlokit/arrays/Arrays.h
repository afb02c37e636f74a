#pragma once

#include "hlokit/arrays/Npy.h"
#include "llvm/Support/MemoryBufferRef.h"

// A failure has been reported as a diagnostic.

namespace hlokit {

/// The array of a .npy file or those of a .npz file, which are told apart by their content.
/// That of a large .npy file may point into it, and is then valid as long as the context.
mlir::FailureOr<std::vector<Array>> readArrays(llvm::MemoryBufferRef file,
                                               mlir::MLIRContext *context);

/// Saves one tensor to a path that ends in .npy, or any number to any other path as an archive
/// with the keys arr_0, arr_1 and so on.
mlir::LogicalResult saveArrays(llvm::ArrayRef<Tensor> tensors, llvm::StringRef path,
                               mlir::MLIRContext *context);

} // namespace hlokit
