#pragma once

#include "hlokit/interpreter/ops/Process.h"

namespace hlokit {

/// Which processes take part in a collective together.
class Groups {
public:
  /// What the numbers of a table count, by the specification's names.
  enum class Strategy { CrossReplica, CrossPartition, CrossReplicaAndPartition, FlattenedIds };

  /// Reads `table`, a dense one or mesh axes, and the op's channel. An op with a channel and no
  /// global ids uses `withChannel`.
  Groups(mlir::Operation *op, mlir::Attribute table, Strategy withChannel);

  /// The rows of the table that hold the process, as lists of processes.
  llvm::SmallVector<Dims, 2> rowsWith(const Process &process) const;

  int64_t channel = 0;

private:
  Dims processesOf(llvm::ArrayRef<int64_t> row, const Process &process) const;

  Strategy strategy;
  /// None means one group of all.
  std::vector<Dims> rows;
};

} // namespace hlokit
