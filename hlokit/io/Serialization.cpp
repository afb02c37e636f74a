#include "hlokit/io/Serialization.h"

using namespace mlir;

LogicalResult mlir::stablehlo::serializePortableArtifact(ModuleOp module, StringRef targetVersion,
                                                         raw_ostream &os, bool) {
  return hlokit::serialize(module, targetVersion, os);
}
