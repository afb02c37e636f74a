#pragma once

#include "hlokit/interpreter/plan/Plan.h"

namespace hlokit {

/// A function or region with tuples taken apart, small calls inlined, and elementwise ops spelt out
/// as loops on compute types. Values are named by their index.
struct Graph {
  using Values = llvm::SmallVector<int, 3>;

  struct Value {
    DeclaredType type;
    std::optional<Tensor> constant = std::nullopt;
    /// Whether keeping it alive costs little memory, as for a broadcast.
    bool isSmall = false;
  };

  /// Either a step or a loop.
  struct Node {
    mlir::Operation *op;
    Values operands;
    Values results;
    Step step = nullptr;
    /// How many of the last operands are captures.
    unsigned captureCount = 0;
    /// Whether the step only makes a view, or else may allocate.
    bool isView = false;
    Loop loop = nullptr;
    int64_t parameter = 0;
  };

  std::vector<Value> values;
  std::vector<Node> nodes;
  Values arguments, captures, results;
};

/// Fuses the loops, and gives each value a slot for as long as it lives. The graph's steps are
/// moved.
void schedule(Graph &graph, Plan &plan);

/// Sets `Plan::elementwise` if the graph allows it. Call it before `schedule`.
void fuseWholeGraph(const Graph &graph, Plan &plan);

} // namespace hlokit
