#pragma once

#include "hlokit/catalogue/Catalogue.h"

// What the files of the entries share.

namespace hlokit::catalogue {

const Entry &ropeEntry();
const Entry &attentionEntry();

/// Fails unless a value has the shape `expected`, or under `mayBroadcast` 1 for some of its sizes.
mlir::LogicalResult checkShape(const mlir::stablehlo::Rules &rules, llvm::StringRef what,
                               mlir::Value value, llvm::ArrayRef<int64_t> expected,
                               bool mayBroadcast = false);

/// The factors of an operand that is broadcast to a tensor with the factors `whole`.
Factors::OfTensor broadcastFactors(mlir::Value operand, Factors::OfTensor whole);

} // namespace hlokit::catalogue
