#pragma once

#include "hlokit/arrays/Npy.h"
#include "hlokit/compare/Subject.h"

// The inputs of a run, which are its arguments without the weights. A failure has been reported as
// a diagnostic.

namespace hlokit {

/// Those of a .npy or .npz file.
mlir::FailureOr<std::vector<Array>> loadArrays(llvm::StringRef path, mlir::MLIRContext *context);

/// Converts only to a type that NumPy lacks, and leaves any other mismatch for the caller to find.
/// Throws RunError.
Tensor adaptArray(const Array &array, ElementType wanted);

/// Binds each argument to its .npy file, unless its path is empty.
mlir::LogicalResult loadWeights(Subject &subject, llvm::ArrayRef<std::string> paths);

/// From .npy and .npz files, whose arrays are matched to the arguments as in Keys.h.
mlir::FailureOr<Tensors> loadArguments(const Subject &subject, llvm::ArrayRef<std::string> paths);

/// From a list of constants such as `[dense<1> : tensor<2xi32>]`; empty text means none.
mlir::FailureOr<Tensors> parseArguments(llvm::StringRef text, mlir::MLIRContext *context);

/// Floats are uniform around 0 with variance 1, or in a matrix or beyond 1 over its last size, as
/// weights are. Integers lie in [0, 4), so that they can serve as indices.
mlir::FailureOr<Tensors> randomArguments(const Subject &subject, uint64_t seed,
                                         int64_t dynamicSize);

} // namespace hlokit
