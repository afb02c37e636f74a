#pragma once

#include "mlir/IR/Operation.h"

// A guard is a check that a program makes as it runs, such as that an index is in range. Standard
// StableHLO cannot fail, so a guard is a call of an empty function, which compilers drop:
//
//   func.call @hlokit.guard.1(%fits, %size) {hlokit.guard = "x has {0} rows, but may have 15"}
//       : (tensor<i1>, tensor<i64>) -> ()
//
// To hlokit it is no call but an op with a side effect, so no pass may remove or inline it.

namespace hlokit {

constexpr llvm::StringLiteral kGuard = "hlokit.guard";

/// Its first operand is the condition, and the others are integers for the message.
bool isGuard(mlir::Operation *op);

bool holdsGuards(mlir::Operation *op);

/// The guard's message, with the numbers that it was given.
std::string guardMessage(mlir::Operation *guard, llvm::ArrayRef<int64_t> numbers);

/// Puts the first number in place of each `{0}`, the second in place of `{1}`, and so on.
std::string fillMessage(llvm::StringRef pattern, llvm::ArrayRef<int64_t> numbers);

} // namespace hlokit
