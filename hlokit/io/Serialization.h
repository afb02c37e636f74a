#pragma once

#include "hlokit/transforms/Serialize.h"

namespace mlir::stablehlo {

/// As hlokit::serialize. The last argument has no effect: an op of another dialect is an error.
LogicalResult serializePortableArtifact(ModuleOp module, StringRef targetVersion, raw_ostream &os,
                                        bool allowOtherDialects = false);

} // namespace mlir::stablehlo
