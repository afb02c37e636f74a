#pragma once

#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace hlokit::patterns {

/// A call that has been followed into its function.
struct Frame {
  mlir::func::CallOp call;
  const Frame *caller;
  int depth;
};

/// A value, as seen through a chain of calls.
struct Place {
  mlir::Value value;
  const Frame *frame = nullptr;

  /// The op that computes it in the function where the chain starts, or null for an argument.
  mlir::Operation *outermostOp() const;
};

/// For each dimension of a value, the dimension that it becomes, or `kNoDimension` for size 1.
using DimensionMap = llvm::SmallVector<int64_t, 6>;
constexpr int64_t kNoDimension = -1;

/// A value from which another is only rearranged.
struct Source {
  Place place;
  DimensionMap dimensions;
};

/// An op apart from its spelling: `chlo.square` is a product, and a `chlo.*` composite is that op.
struct Step {
  llvm::StringRef name;
  llvm::SmallVector<mlir::Value, 3> operands;
};
Step stepOf(mlir::Operation *op);

/// Shows the functions of one module without calls, broadcasts, transposes, and reshapes that only
/// add or drop dimensions of size 1. Those vary with the shapes, and compute nothing.
class Graph {
public:
  explicit Graph(const mlir::SymbolTable &symbols) : symbols(symbols) {}

  /// `place` itself, then each value behind it, up to the one that an op really computes.
  llvm::SmallVector<Source, 4> sourcesOf(Place place);

private:
  std::optional<Source> stepBack(const Source &source);

  const mlir::SymbolTable &symbols;
  std::map<std::pair<mlir::Operation *, const Frame *>, Frame> frames;
};

} // namespace hlokit::patterns
