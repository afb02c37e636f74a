#pragma once

#include "hlokit/interpreter/plan/Plan.h"

// Planning, by the example of `y = exp(x) / sum(exp(x), 1)` on bf16[4096, 512]:
//
//  1. PlanBuilder spells the ops out as nodes. Elementwise ones become loops on compute types:
//       a = widen x    b = exp a    c = narrow b    s = reduce c    t = broadcast s
//       d = widen c    e = widen t    f = divide d, e    y = narrow f
//  2. `formChains` sees that each row of y needs one row of x, and puts one step in the place of
//     all nine nodes. That step runs a plan of the same nodes on 128 rows at a time.
//  3. `schedule` makes one instruction of each run of loops, here in the plan for a block:
//       c = loop(x)    s = reduce(c)    t = broadcast(s)    y = loop(c, t)
//     a, b, d, e and f never exist whole. It also marks the last use of each value, so that y may
//     take the memory of c.

namespace hlokit {

/// A function or region with tuples taken apart, small calls inlined, and elementwise ops spelt out
/// as loops on compute types. Values are named by their index.
struct StepGraph {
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
    /// Whether the step is all of `op`, with its operands and results, and their shapes are static.
    bool isPlain = false;
    /// The ops before `op` whose work the step also does.
    std::vector<mlir::Operation *> earlierOps = {};
  };

  /// Whether the shape is known, and such that no arithmetic on its sizes overflows.
  bool isStatic(int value) const;
  /// These take static values.
  llvm::ArrayRef<int64_t> shapeOf(int value) const { return values[value].type.shape.getShape(); }
  int64_t sizeOf(int value) const { return product(shapeOf(value)); }

  std::vector<Value> values;
  std::vector<Node> nodes;
  Values arguments, captures, results;
};

/// Whether the node is a plain broadcast, reshape, transpose or slice.
bool isLayoutNode(const StepGraph::Node &node);

/// What the op of such a node makes of `operand`, given the shape of the result.
Tensor layOut(mlir::Operation *op, const Tensor &operand, llvm::ArrayRef<int64_t> shape);

/// Drops the loops, views, reductions and contractions whose results nothing needs. JAX leaves some
/// in gradients.
void dropUnusedNodes(StepGraph &graph);

/// Moves small work that only the results need to the end. The mean of a loss would otherwise
/// stand between the rows of a softmax and those of its gradient.
void postponeSummaries(StepGraph &graph);

/// Fuses the loops, and gives each value a slot for as long as it lives. The graph's steps are
/// moved. A block runs on one thread, so there loops also take in the reductions that follow them.
void schedule(StepGraph &graph, Plan &plan, bool isBlock = false);

/// Sets `Plan::elementwise` if the graph allows it. Call it before `schedule`.
void fuseWholeGraph(const StepGraph &graph, Plan &plan);

} // namespace hlokit
