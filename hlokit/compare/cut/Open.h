#pragma once

#include "hlokit/compare/cut/Piece.h"

// Cases that hold what is inside a call, a composite, a branch or a loop. Each fails silently.

namespace hlokit {

/// With the ops of their functions in place of `calls`, which are steps of the entry.
mlir::FailureOr<Case> withCallsOpened(const Case &whole, llvm::ArrayRef<mlir::Operation *> calls);

/// The branch that `op` takes, or for a loop its body in the given round, from 0.
mlir::FailureOr<Case> regionOf(const Case &whole, mlir::Operation *op, int64_t round,
                               const RunOptions &options);

int64_t countRounds(const Case &whole, mlir::Operation *loop, const RunOptions &options);

/// The loop alone, from the state that it has at the start of a round.
mlir::FailureOr<Case> loopFrom(const Case &whole, mlir::Operation *loop, int64_t round,
                               const RunOptions &options);

} // namespace hlokit
