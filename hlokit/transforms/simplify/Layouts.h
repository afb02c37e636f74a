#pragma once

#include "hlokit/transforms/simplify/RuleSet.h"

namespace hlokit::simplify {

/// For each dimension of an op's first operand, the dimension of the result that it becomes.
using Places = llvm::SmallVector<int64_t, 6>;
/// The place of a dimension that has size 1, or that the op splits, joins, cuts or turns round.
constexpr int64_t kNowhere = -1;

/// For layout ops, slices and `reverse` on static tensors that are not empty.
std::optional<Places> placesOf(mlir::Operation *op);

/// Whether only dimensions of size 1 are nowhere.
bool keepsDimensions(llvm::ArrayRef<int64_t> shape, const Places &places);

/// The order of the dimensions after two transpositions.
llvm::SmallVector<int64_t> bothPermutations(mlir::stablehlo::TransposeOp outer,
                                            mlir::stablehlo::TransposeOp inner);

} // namespace hlokit::simplify
