#pragma once

#include "hlokit/interpreter/fused/Axes.h"

#include <map>

namespace hlokit {

/// Nodes that share some axes, so that they can all run on one block of those before the next.
struct Chain {
  /// Of the axes, the outermost first.
  Dims sizes;
  /// By the index of the node.
  std::map<int, NodePlaces> members;
  /// The values that are used outside it. Each has all the axes.
  StepGraph::Values outputs;
};

/// Replaces the chains around large reductions and contractions by steps that run them in blocks.
void formChains(StepGraph &graph);

} // namespace hlokit
