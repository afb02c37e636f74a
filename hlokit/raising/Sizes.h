#pragma once

#include "hlokit/raising/Facts.h"

// Sizes that are known only at run time. EqualSizes.h follows them across ops and calls.
//
// Exporters compute each size anew, and multiply it out: 4 * (h - 2) * w may be written as
// 4 * h * w - 8 * w. So a size is given a fingerprint. Sums and products are evaluated modulo 2^64,
// and anything else, such as h or h / 2, stands for a hash of how it is made.

namespace hlokit::raising {

using SizeFingerprint = uint64_t;

/// Whether `op` gives the sizes that its operand holds, in another shape or integer type.
bool passesSizesOn(mlir::Operation *op);

/// The operand that says the shape of the result; null if the op has none.
mlir::Value shapeOperandOf(mlir::Operation *op);

/// One entry of a list of sizes, such as the shape operand of a dynamic op.
struct ListEntry {
  ListEntry(const Facts &facts, mlir::Value list, int64_t index);

  /// If it is a constant.
  std::optional<int64_t> number;
  /// If it is a tensor of its own.
  mlir::Value value;
};

/// Of a tensor with one element.
SizeFingerprint fingerprintOf(mlir::Value size);

/// The size that the op which makes `tensor` is given for one dimension; null if it has no shape
/// operand, or the size is no value of its own.
mlir::Value givenSize(mlir::Value tensor, int64_t dimension);

/// The fingerprints that one dimension is known to have. The tensors that a pointwise op ties to
/// this one tell more of them, up to `mostTensors`.
llvm::SmallVector<SizeFingerprint> fingerprintsOf(mlir::Value tensor, size_t dimension,
                                                  size_t mostTensors);

} // namespace hlokit::raising
