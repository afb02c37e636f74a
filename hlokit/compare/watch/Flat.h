#pragma once

#include "hlokit/compare/Place.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>

// Following values through a program, whatever functions it was written in.

namespace hlokit {

/// Replaces the calls and composites of a function by their ops, and remembers where each was.
/// Those that are recursive, or past a bound on the size, stay.
class Flattener {
public:
  explicit Flattener(mlir::func::FuncOp function);

  /// With the composites that the op came from.
  Place placeOf(mlir::Operation *op) const;

private:
  struct Use {
    std::string name;
    /// Among the uses of this name, from 1.
    int number;
    const Use *outer;
  };

  const Use *useAround(mlir::Operation *op) const;

  std::deque<Use> uses;
  llvm::StringMap<int> counts;
  llvm::DenseMap<mlir::Operation *, const Use *> useOf;
};

/// The values that become this one unchanged: through a loop, a branch, a barrier or a sharding.
llvm::SmallVector<mlir::Value, 2> forwardedTo(mlir::Value value);

/// The value of a constant that has only one, also through broadcasts and conversions.
std::optional<double> splatValue(mlir::Value value);

} // namespace hlokit
