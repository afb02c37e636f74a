#pragma once

#include "hlokit/analysis/Spellings.h"
#include "hlokit/composite/Outliner.h"

namespace hlokit {

/// One operand or result of a composite to be, as a framework marks it.
struct Marker {
  mlir::Operation *op;
  std::string id;
  int64_t position;
  bool isInput;
  /// Only those of an output hold attributes.
  CompositeInfo info;
};

/// Reports what is wrong with a marker that cannot be read.
mlir::FailureOr<Marker> readMarker(mlir::Operation *op);

/// The markers that share a name and an id. All are in one block.
struct Boundary {
  CompositeInfo info;
  /// By position.
  llvm::SmallVector<mlir::Operation *> inputs, outputs;
  /// Whether the positions of a side leave one out.
  bool hasGap = false;

  mlir::Operation *anyMarker() const { return outputs.empty() ? inputs.front() : outputs.front(); }
  mlir::InFlightDiagnostic error(mlir::Location location) const;
};

/// In the order of their first markers.
mlir::FailureOr<std::vector<Boundary>> findBoundaries(mlir::ModuleOp module);

} // namespace hlokit
