#pragma once

#include "hlokit/portable/Version.h"
#include "hlokit/rewrite/Expansion.h"

namespace hlokit::expanding {

/// The ops that one version lacks, and that can be written with those that it has.
class OlderForms {
public:
  OlderForms(mlir::MLIRContext *context, Version target);

  bool wouldExpand(mlir::Operation *op) const;
  void addTo(mlir::RewritePatternSet &patterns) const;

private:
  llvm::SmallVector<Expansion> expansions;
  llvm::DenseMap<mlir::OperationName, llvm::SmallVector<Expansion, 1>> byOp;
};

} // namespace hlokit::expanding
