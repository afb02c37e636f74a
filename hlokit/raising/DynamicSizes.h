#pragma once

#include "mlir/IR/Value.h"

// Tells whether two sizes that are known only at run time are the same.
//
// Exporters compute each size anew, and multiply it out: 4 * (h - 2) * w may be written as
// 4 * h * w - 8 * w. So a size is given a fingerprint. Sums and products are evaluated modulo 2^64,
// and anything else, such as h or h / 2, stands for a hash of how it is made.

namespace hlokit::raising {

using SizeFingerprint = uint64_t;

/// Of a tensor with one element.
SizeFingerprint fingerprintOf(mlir::Value size);

/// The size that a dynamic broadcast or reshape is given for one dimension of its result; null if
/// `tensor` is made otherwise, or the size is no value of its own.
mlir::Value givenSize(mlir::Value tensor, size_t dimension);

/// The fingerprints that one dimension is known to have. The tensors that a pointwise op ties to
/// this one tell more of them, up to `mostTensors`.
llvm::SmallVector<SizeFingerprint> fingerprintsOf(mlir::Value tensor, size_t dimension,
                                                  size_t mostTensors);

} // namespace hlokit::raising
