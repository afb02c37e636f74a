#pragma once

#include "hlokit/catalogue/Catalogue.h"

// What the files of the entries share.

namespace hlokit::catalogue {

const Entry &ropeEntry();
const Entry &attentionEntry();
const Entry &embeddingEntry();
const Entry &cacheUpdateEntry();
const Entry &resizeEntry();
const Entry &averagePoolEntry();
const Entry &topKEntry();
const Entry &argmaxEntry();
const Entry &quantizeEntry();
const Entry &dequantizeEntry();

/// Fails unless a value has the shape `expected`, or under `mayBroadcast` 1 for some of its sizes.
mlir::LogicalResult checkShape(const mlir::stablehlo::Rules &rules, llvm::StringRef what,
                               mlir::Value value, llvm::ArrayRef<int64_t> expected,
                               bool mayBroadcast = false);

mlir::LogicalResult checkResult(const mlir::stablehlo::Rules &rules, mlir::Value result,
                                llvm::ArrayRef<int64_t> shape, mlir::Type element);

/// Fails unless the attribute lists `count` sizes, none of them below `least`.
mlir::LogicalResult checkList(const mlir::stablehlo::Rules &rules, mlir::stablehlo::CompositeOp op,
                              llvm::StringRef name, size_t count, int64_t least);

/// New factors for each dimension of a value, which are parallel unless it is among `whole`.
Factors::OfTensor addFactors(Factors &found, mlir::Value value, llvm::ArrayRef<int64_t> whole);

/// Of an operation whose results have the shape of its one operand, but for the sizes `changed`.
Factors factorsApartFrom(mlir::stablehlo::CompositeOp op, llvm::ArrayRef<int64_t> changed);

/// The factors of an operand that is broadcast to a tensor with the factors `whole`.
Factors::OfTensor broadcastFactors(mlir::Value operand, Factors::OfTensor whole);

} // namespace hlokit::catalogue
