#pragma once

#include "hlokit/raising/Facts.h"
#include "llvm/ADT/MapVector.h"

namespace hlokit::raising {

/// An `sdy.sharding_constraint`, or the custom call `Sharding`.
bool isShardingConstraint(mlir::Operation *op);

/// Holds the sharding constraints of a function while it is searched, so that no matcher meets one.
///
/// Only a constraint that is the sole user of its operand is held. It speaks for all uses of that
/// value, so it can be put back exactly, and repeated after a copy of the value. Any other stays.
class HeldConstraints {
public:
  struct Held {
    /// Has no operand and is in no block.
    mlir::OwningOpRef<mlir::Operation *> op;
    int64_t position;
  };

  /// Gives `facts` the other ops of the region.
  void takeOut(mlir::Region &region, Facts &facts);
  void putBack(Facts &facts);

  /// Whether the region had a constraint or an annotated op.
  bool isAnythingSaid() const { return hasStatements; }

  /// In the order in which they apply.
  llvm::ArrayRef<Held> of(mlir::Value value) const;

  /// Copies the constraints of `old` onto `value`, and gives the result of the last.
  mlir::Value repeat(mlir::OpBuilder &builder, mlir::Value old, mlir::Value value) const;

  void move(mlir::Value from, mlir::Value to);
  void drop(mlir::Value value);

private:
  /// Those of a value that is gone stay in the list, empty.
  llvm::MapVector<mlir::Value, std::vector<Held>> held;
  bool hasStatements = false;
};

} // namespace hlokit::raising
