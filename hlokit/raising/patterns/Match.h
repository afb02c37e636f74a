#pragma once

#include "hlokit/raising/patterns/Steps.h"

#include <map>

namespace hlokit::raising {

/// Something of the example, and what stands for it in the program.
template <typename T>
using Pair = std::array<T, 2>;
enum Side { kExample, kProgram };

/// An operand or a result, which is a rearrangement of a node.
struct Edge {
  size_t node = 0;
  Pair<mlir::Value> values;
};

struct Node {
  /// `Captured` is an argument of the example that stands for any constant.
  enum class Kind { Argument, Captured, Constant, Computed };

  mlir::Operation *op(Side side) const { return values[side].getDefiningOp(); }

  Kind kind;
  Pair<mlir::Value> values;
  /// For a chain of sums or of products, all of its terms.
  llvm::SmallVector<Edge, 2> operands = {};
};

/// Ops of a program that are connected as those of an example are.
struct Match {
  std::vector<Node> nodes;
  llvm::SmallVector<Edge, 1> results;
};

/// Why a match is not an occurrence of its example; empty if it is one.
using Objection = std::string;

/// Compares element types, attributes, regions and constants.
Objection compareDetails(const Match &match);

/// Compares which dimensions are joined, reduced and contracted. Dimensions count from the last,
/// and the program may have more in front if they pass straight through.
class AxisComparer {
public:
  Objection compare(const Match &match);

private:
  /// By all that a comparison reads, since the layers of a model are alike.
  std::map<std::vector<const void *>, Objection> verdicts;
};

/// Whether it is an elementwise composite of the catalogue, or a row-wise one that names its rows'
/// dimensions. Such a one means the same at any rank.
bool hasRows(mlir::Operation *op);

/// The attribute that names dimensions of the op's first operand, or else of its result.
llvm::SmallVector<int64_t> markedDimensions(mlir::Operation *op);

} // namespace hlokit::raising
