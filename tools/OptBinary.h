#pragma once

#include "hlokit/support/Files.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace hlokit::tools {

/// What `hlokit-opt` does with a program in any form but text. MLIR's driver reads only text and
/// plain bytecode, trusts the latter, and copies every constant.
mlir::LogicalResult optimizeBinary(Buffer input, const mlir::MlirOptMainConfig &config,
                                   llvm::StringRef outputPath, mlir::MLIRContext &context);

} // namespace hlokit::tools
