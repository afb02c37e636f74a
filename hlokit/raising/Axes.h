#pragma once

#include "hlokit/analysis/Factors.h"
#include "hlokit/ir/Ops.h"

// Raising follows axes rather than dimensions. An axis is an index variable that keeps its identity
// through transposes, broadcasts and reshapes, so a match does not depend on any layout.
//
// Going back from a result, for key heads that are repeated twice:
//
//   %r : 8x5    reshape of %b        [h][s]
//   %b : 4x2x5  broadcast of %k      [m][g][s]    h is split into m and g, from now on everywhere
//   %k : 4x5                         [m][s]       so %r does not vary along g
//
// Which dimensions of an op go together is not known here, but asked of analysis/Factors.h.

namespace hlokit::raising {

using Axis = int;
/// The axes that make up one dimension, the slowest first. One of size 1 has none.
using AxisList = llvm::SmallVector<Axis, 4>;
/// The axes of each dimension of a tensor.
using Index = llvm::SmallVector<AxisList, 4>;

struct Placed {
  mlir::Value value;
  Index index;
};

llvm::ArrayRef<int64_t> shapeOf(mlir::Value value);

/// The sizes of the factors that an op reduces over.
llvm::SmallVector<int64_t> reducedSizes(const Factors &factors);

/// The axes of one match. A reshape may split an axis at any time, so lists are only ever compared
/// by their leaves.
class Axes {
public:
  /// New axes for each dimension.
  Index add(llvm::ArrayRef<int64_t> shape);

  AxisList leaves(llvm::ArrayRef<Axis> list) const;
  AxisList leaves(const Index &index) const;
  int64_t size(llvm::ArrayRef<Axis> list) const;
  llvm::SmallVector<int64_t> shape(const Index &index) const;

  bool same(llvm::ArrayRef<Axis> a, llvm::ArrayRef<Axis> b) const {
    return a == b || leaves(a) == leaves(b);
  }
  bool same(const Index &a, const Index &b) const;

  /// The leaves of `list` that are, or are not, among `others`.
  AxisList within(llvm::ArrayRef<Axis> list, llvm::ArrayRef<Axis> others) const;
  AxisList without(llvm::ArrayRef<Axis> list, llvm::ArrayRef<Axis> others) const;
  bool covers(const Index &index, llvm::ArrayRef<Axis> list) const {
    return without(list, leaves(index)).empty();
  }

  /// `index`, with size 1 for each dimension that has none of `list`.
  Index narrow(Index index, llvm::ArrayRef<Axis> list) const;

  /// The dimensions of `index` that together are just `list`, if there are such.
  std::optional<llvm::SmallVector<int64_t>> dimensionsOf(const Index &index,
                                                         llvm::ArrayRef<Axis> list) const;

  /// Deals `list` out to the dimensions of `shape` as a reshape does, if the sizes divide.
  std::optional<Index> regroup(llvm::ArrayRef<Axis> list, llvm::ArrayRef<int64_t> shape);

  /// Where an op with these factors reads its operands, to give its first result at `result`. It
  /// reduces over `reduced`, in the order of its factors. A factor that is neither gets no axes.
  std::optional<llvm::SmallVector<Index, 2>>
  operandIndices(const Factors &factors, const Index &result, llvm::ArrayRef<Axis> reduced = {});

  /// The operand of the layout op that defines `result`.
  std::optional<Placed> stepBack(const Placed &result);

  /// The result of the transpose or reshape that is the only use of `operand`.
  std::optional<Placed> stepForward(const Placed &operand);

  /// The program's value for the size of a dynamic axis, if a reshape has shown one.
  mlir::Value givenSizeOf(Axis axis) const { return entries[axis].givenSize; }

  /// Whether to follow reshapes that merge dynamic sizes, or that have several.
  bool followsDynamicReshapes = false;

private:
  struct Entry {
    int64_t size;
    /// Of an axis that is split, its slow part; the fast part is the next axis.
    Axis slow = -1;
    mlir::Value givenSize = nullptr;
  };
  bool take(AxisList &left, int64_t size, bool isFromEnd, AxisList &dimension);
  std::optional<Placed> beforeDynamicReshape(const Placed &result);
  bool deal(llvm::ArrayRef<Axis> list, llvm::ArrayRef<unsigned> among, const Factors &factors,
            llvm::MutableArrayRef<AxisList> ofFactors);
  void appendLeaves(Axis axis, AxisList &list) const;

  llvm::SmallVector<Entry, 16> entries;
};

} // namespace hlokit::raising
