#pragma once

#include "hlokit/ir/Callees.h"

namespace hlokit {

/// The order that a block's ops had, kept while composites take their places. A composite may have
/// to move past some users of its results; rather than move ops for each, they are sorted once.
class BlockOrder {
public:
  BlockOrder(mlir::Block &block, Callees &callees);

  int64_t position(mlir::Operation *op) const { return places.lookup(op).position; }
  bool hasEffects(mlir::Operation *op) const { return places.lookup(op).effects != 0; }

  /// Gives `op` a position, and the side effects of `body`, which is sorted. Fails if the effect of
  /// another op comes between those.
  mlir::LogicalResult place(mlir::Operation *op, int64_t position,
                            llvm::ArrayRef<mlir::Operation *> body);

  /// Puts `ops` in the order of their positions, as far as values and side effects allow. Returns
  /// the ops of a cycle if there is one.
  llvm::SmallVector<mlir::Operation *> sort(llvm::SmallVectorImpl<mlir::Operation *> &ops) const;

private:
  struct Place {
    int64_t position = -1;
    /// The op stands for this run of the block's ops with side effects.
    int64_t firstEffect = 0, effects = 0;
  };
  llvm::DenseMap<mlir::Operation *, Place> places;
};

} // namespace hlokit
