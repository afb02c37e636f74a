#pragma once

#include "hlokit/transforms/simplify/RuleSet.h"

namespace hlokit::simplify {

/// Whether the results follow from the operands alone, as the specification says. The ops in its
/// regions are not looked at.
bool isTransparent(mlir::Operation *op);

/// The results of an op on constants, where the settings allow that; otherwise none. A quantized
/// result is given as its stored integers.
llvm::SmallVector<mlir::DenseElementsAttr> foldConstants(mlir::Operation *op,
                                                         const SimplifySettings &settings);

} // namespace hlokit::simplify
