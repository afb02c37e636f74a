#pragma once

#include "hlokit/interpreter/plan/Step.h"

namespace hlokit {

/// A region that takes some accumulated scalars and as many new ones, and returns the former.
struct Computation {
  Computation(mlir::Region &region, Planner &planner)
      : Computation(region, planner.planRegion(region), planner) {}
  Computation(mlir::Region &region, Body body, Planner &planner);

  /// The tensors in the region's types, to which an op promotes its inputs.
  Tensors promoted(llvm::ArrayRef<Tensor> tensors) const;

  Body body;
  llvm::SmallVector<ElementType, 2> types;
  std::optional<Reducer> reducer;
  /// Whether it returns the new values as they are.
  bool overwrites;
};

/// Folds runs of dense `values` into dense `targets`, which have the types of the computation.
class Accumulator {
public:
  Accumulator(const Computation &computation, const Call &call, llvm::ArrayRef<Tensor> targets,
              llvm::ArrayRef<Tensor> values);

  /// The positions count elements.
  void add(int64_t target, int64_t value, int64_t count);

  /// Adds runs of `count` elements, given by their positions in the targets and in the values.
  void addRuns(llvm::ArrayRef<std::pair<int64_t, int64_t>> runs, int64_t count);

  /// Folds each value from `first` on into the target at its position, unless that is negative.
  void addEach(llvm::ArrayRef<int64_t> positions, int64_t first);

private:
  void addWithLoop(std::byte *target, const std::byte *value, int64_t count) const;

  const Computation &computation;
  const Call &call;
  llvm::ArrayRef<Tensor> targets, values;
  llvm::SmallVector<int64_t, 2> widths;
  ElementType wideType;
  Loop loop = nullptr;
  ElementFunction function;
  /// Elements since the last check for cancellation.
  int64_t unchecked = 0;
};

} // namespace hlokit
