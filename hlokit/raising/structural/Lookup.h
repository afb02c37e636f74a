#pragma once

#include "hlokit/raising/EqualSizes.h"

namespace hlokit::raising {

/// A gather of either form, without batching dimensions.
struct Lookup {
  static std::optional<Lookup> read(const Facts &facts, EqualSizes &sizes, mlir::Operation *op);

  mlir::Value x, indices;
  mlir::stablehlo::GatherDimensionNumbersAttr numbers;
  /// The dimensions of x of which a slice is a part, or that are collapsed.
  llvm::SmallVector<int64_t> cut = {};
  /// A slice's size along each dimension of x; may be dynamic.
  llvm::SmallVector<int64_t> slice = {};
  /// The dimension of the result that each one of x, and of the indices, becomes, if any.
  llvm::SmallVector<int64_t> placesOfX = {}, placesOfIndices = {};
};

/// The dimensions of `0..rank` that are not among `others`.
llvm::SmallVector<int64_t> dimensionsApartFrom(int64_t rank, llvm::ArrayRef<int64_t> others);

} // namespace hlokit::raising
