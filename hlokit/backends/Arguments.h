#pragma once

#include "hlokit/interpreter/Interpreter.h"

#include <map>

// Settling the arguments of an entry. A failure has been reported as a diagnostic.

namespace hlokit {

/// Makes constants of the arguments at these positions. The others keep their order.
mlir::LogicalResult bindArguments(mlir::func::FuncOp entry,
                                  const std::map<unsigned, Tensor> &values);

/// Makes a program as static as its arguments allow. Each of `shapes` is such as `tokens=1x8`, with
/// an argument's name or position. All other dynamic sizes become `dynamicSize`, unless that is 0.
mlir::LogicalResult fixSizes(mlir::func::FuncOp entry, llvm::ArrayRef<std::string> shapes,
                             int64_t dynamicSize);

/// Fails, and says what to do, if any size is dynamic.
mlir::LogicalResult requireStaticSizes(mlir::func::FuncOp entry, llvm::StringRef backEnd);

} // namespace hlokit
