#pragma once

#include "hlokit/interpreter/plan/StepGraph.h"

// An axis is a loop that several nodes share, such as the heads or the queries of attention. A
// tensor has it in one dimension, or not at all. After a reshape of [8, 100, 64] to [800, 64], the
// heads are in dimension 0 with a stride of 100, and the queries there with a stride of 1.

namespace hlokit {

struct AxisPlace {
  bool isPresent() const { return dimension >= 0; }
  bool operator==(const AxisPlace &) const = default;

  int dimension = -1;
  /// How many indices of the dimension a step along the axis covers.
  int64_t stride = 0;
};

/// One for each axis.
using AxisPlaces = llvm::SmallVector<AxisPlace, 3>;

/// Those of a node's operands, and then of its results.
using NodePlaces = llvm::SmallVector<AxisPlaces, 4>;

/// Where the axes of `sizes` are in all tensors of a node, given where they are in the one at
/// `position`. Nothing unless the node can run on any range of each axis alone.
std::optional<NodePlaces> followAxes(const StepGraph &graph, const StepGraph::Node &node,
                                     llvm::ArrayRef<int64_t> sizes, unsigned position,
                                     const AxisPlaces &places);

} // namespace hlokit
