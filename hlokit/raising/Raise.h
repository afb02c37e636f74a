#pragma once

#include "hlokit/ir/Ops.h"
#include "llvm/ADT/StringSet.h"

namespace hlokit::raising {

struct RaiseOptions {
  /// The operations to raise, without `hlokit.`.
  llvm::StringSet<> operations;
  bool explain = false;
  /// The names that a profile gives to what was raised.
  llvm::StringSet<> renamed = {};

  /// Whether the composite is one whole operation, with nothing more to raise inside it.
  bool isRaised(mlir::stablehlo::CompositeOp op) const;
};

/// Raises the operations of the catalogue to `hlokit.*` composites.
void raiseOperations(mlir::ModuleOp module, const RaiseOptions &options);

} // namespace hlokit::raising
