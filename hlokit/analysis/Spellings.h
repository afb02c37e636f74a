#pragma once

#include "mlir/IR/Operation.h"

// Producers write one operation in several ways. This is the one table of them.

namespace hlokit {

/// The name of the op that `op` stands for, or else its own. `chlo.erf`, a composite of that name
/// and the custom call `mhlo.erf` all give "chlo.erf".
llvm::StringRef meaningOf(mlir::Operation *op);

/// The elementwise op that a custom call of this target stands for; empty if there is none.
llvm::StringRef meaningOfTarget(llvm::StringRef target);

/// The other ops and the targets of the custom calls that stand for the op of this name.
llvm::SmallVector<llvm::StringRef, 2> otherSpellings(llvm::StringRef name);

/// A custom call that marks an input or an output of a composite to be.
bool isMarker(mlir::Operation *op);

/// A custom call that gives its operands back: a marker, or one that only says where they lie.
bool isIdentityCall(mlir::Operation *op);

/// The older form of a manual computation's edges, as custom calls.
constexpr llvm::StringLiteral kFullToShardTarget = "SPMDFullToShardShape";
constexpr llvm::StringLiteral kShardToFullTarget = "SPMDShardToFullShape";
/// The custom call that carries an `mhlo.sharding` for its operand.
constexpr llvm::StringLiteral kShardingTarget = "Sharding";

} // namespace hlokit
