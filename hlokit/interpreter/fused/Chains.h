#pragma once

#include "hlokit/interpreter/fused/Axes.h"

#include <map>

namespace hlokit {

/// Nodes that share some axes, so that they can all run on one block of those before the next.
struct Chain {
  /// Of the axes, the outermost first.
  Dims sizes = {};
  /// By the index of the node.
  std::map<int, NodePlaces> members = {};
  /// The values that are used outside it. Each has all the axes.
  StepGraph::Values outputs = {};
  /// The elements of the operand that it started from.
  int64_t seedSize = 0;
  /// Set if the last member reduces along the axes. Its result, which lacks them, is then this
  /// reduction of those of the blocks.
  std::optional<Reducer> reducer = std::nullopt;
};

/// Replaces the chains around large reductions and contractions by steps that run them in blocks.
void formChains(StepGraph &graph);

} // namespace hlokit
