#pragma once

#include "hlokit/interpreter/Interpreter.h"

// The arguments of a run. A failure has been reported as a diagnostic.

namespace hlokit {

/// From .npy and .npz files, whose arrays are matched to the arguments as in Keys.h.
mlir::FailureOr<Tensors> loadArguments(mlir::func::FuncOp function,
                                       llvm::ArrayRef<std::string> paths);

/// From a list of constants such as `[dense<1> : tensor<2xi32>]`; empty text means none.
mlir::FailureOr<Tensors> parseArguments(llvm::StringRef text, mlir::MLIRContext *context);

/// Floats are uniform around 0 with variance 1, or in a matrix or beyond 1 over its last size, as
/// weights are. Integers lie in [0, 4), so that they can serve as indices.
mlir::FailureOr<Tensors> randomArguments(mlir::func::FuncOp function, uint64_t seed,
                                         int64_t dynamicSize);

} // namespace hlokit
