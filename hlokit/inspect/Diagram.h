#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <vector>

namespace hlokit {

/// What a drawing of a function shows.
struct Diagram {
  enum class Kind { Input, Output, Op, HeavyOp, Composite, Call, Repeat };
  struct Node {
    Kind kind;
    std::string label;
    /// The box that holds it, or -1. A box comes before all that it holds.
    int parent;
    bool isBox = false;
    /// That of an input.
    mlir::Type type = {};
  };
  struct Edge {
    int from, to;
    mlir::Type type;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

struct DiagramOptions {
  /// How many levels of composites, calls and control flow are opened as boxes. By default, as many
  /// as keep the picture small.
  std::optional<unsigned> depth;
  /// Otherwise constants and ops that only change a layout or type are left out, and a repeated
  /// layer is shown once.
  bool showsAll = false;
};

/// Emits an error if the diagram would have more than `mostNodes` nodes.
mlir::FailureOr<Diagram> buildDiagram(mlir::func::FuncOp function, DiagramOptions options,
                                      size_t mostNodes);

} // namespace hlokit
