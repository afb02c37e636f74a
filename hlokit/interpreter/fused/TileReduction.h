#pragma once

#include "hlokit/interpreter/fused/FusedLoop.h"
#include "hlokit/interpreter/plan/StepGraph.h"

namespace hlokit {

/// A reduction that takes its operand from a fused loop, each tile while it is in the first-level
/// cache. The operand is a matrix, of which each row or each column becomes one element.
struct TileReduction {
  /// Nothing unless the node is such a reduction, and small enough for one thread.
  static std::optional<TileReduction> of(const StepGraph &graph, const StepGraph::Node &node);

  /// Runs the loop as `FusedLoop::run` does, and returns the reduction of its tapped value.
  Tensor run(const FusedLoop &loop, llvm::MutableArrayRef<Tensor> inputs,
             llvm::ArrayRef<int64_t> shape, llvm::MutableArrayRef<Tensor> results) const;

  Reducer reducer;
  Tensor initial;
  Dims resultShape;
  int64_t rows, columns;
  bool reducesRows;
  /// Whether a sum of F32 squares the tapped value first.
  bool squares = false;
};

} // namespace hlokit
