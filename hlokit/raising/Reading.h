#pragma once

#include "hlokit/raising/Facts.h"

// Small questions about the ops around a value.

namespace hlokit::raising {

constexpr int64_t kNoDimension = -1;

/// A tensor of plain elements, with no bounds and no size 0.
bool isOrdinary(mlir::Value value);
bool isFloatTensor(mlir::Value value);
int64_t rankOf(mlir::Value value);

/// For a layout op that splits and merges nothing, the dimension of the result that each of the
/// operand's becomes. One of size 1 becomes none.
std::optional<llvm::SmallVector<int64_t>> keptDimensions(mlir::Operation *op);

/// A value, as a smaller one that is repeated, rearranged and converted.
struct Spread {
  explicit Spread(mlir::Value value);

  /// Goes on from `operand`, which has the shape of the source.
  void continueAt(mlir::Value operand);
  bool variesAlong(int64_t dimension) const { return llvm::is_contained(dimensions, dimension); }
  /// How many dimensions it varies along.
  int64_t freedom() const { return dimensions.size() - llvm::count(dimensions, kNoDimension); }

  mlir::Value source;
  /// Where each dimension of the source goes.
  llvm::SmallVector<int64_t> dimensions;
  /// The types that the source is converted to, in turn.
  llvm::SmallVector<mlir::Type, 2> converts;
};

/// The smallest and the largest number of an integer type.
std::pair<double, double> rangeOf(mlir::Type integer);

/// What `value` is converted from without loss, among the floats or the integers; or else itself.
mlir::Value beforeWidening(mlir::Value value);

/// Whether each element is its own position along `dimension`.
bool countsAlong(mlir::Value value, int64_t dimension);

/// The test for equality that `value` is, after a few layout ops and converts; or null. It is
/// cheap.
mlir::stablehlo::CompareOp equalityIn(mlir::Value value);

/// The operand of an op of two that is not `known`.
mlir::Value otherOperand(mlir::Operation *op, mlir::Value known);

/// The results of a region that only compares and chooses, which thus depend on nothing but the
/// order of its arguments among each other and around 0. Nothing for any other region.
std::optional<llvm::SmallVector<double, 2>> runChoices(const Facts &facts, mlir::Region &region,
                                                       llvm::ArrayRef<double> arguments);

/// Whether `test` holds for two values and two different positions, in each order that they may
/// have among each other and around 0.
bool holdsInEachOrder(llvm::function_ref<bool(double a, double b, double i, double j)> test);

} // namespace hlokit::raising
