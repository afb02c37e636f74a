#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <map>

// Exporters write quantization as arithmetic, which a compiler folds back into floats. These write
// it in the forms that compilers keep.

namespace hlokit::targets {

/// Stores each matrix of whole numbers that follows from quantized constants in the narrowest of
/// these widths, together with the scales that it is multiplied by. Says how many got which width.
/// `--stablehlo-aggressive-folder` leaves them alone until `releaseWeights`.
mlir::FailureOr<std::map<int64_t, int64_t>> storeWeights(mlir::ModuleOp module,
                                                         llvm::ArrayRef<int64_t> widths);
void releaseWeights(mlir::ModuleOp module);

/// Gives quantized types to each `hlokit.quantize` of one constant scale that is dequantized again,
/// and says how many there were.
int64_t typeActivations(mlir::ModuleOp module);

} // namespace hlokit::targets
