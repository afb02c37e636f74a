#pragma once

#include "hlokit/raising/Rewriter.h"
#include "hlokit/raising/patterns/Match.h"

namespace hlokit::raising {

struct Occurrence {
  /// One for each argument of the example that is no attribute, and for each result.
  llvm::SmallVector<mlir::Value> operands, results;
  mlir::NamedAttrList attributes;
  /// What computes the results from the operands, in no order.
  llvm::SmallPtrSet<mlir::Operation *, 16> ops;
};

/// Searches a function for one example. Every argument of the example must reach a result.
///
/// It pairs the values of the two from the first result backwards, and backtracks wherever there is
/// a choice. For the example `exp(a) * a` and the program `%2 = %0 * exp(%0)`, the products are
/// paired, `exp(a)` fails against `%0`, the operands are swapped, and `a` becomes `%0` both times.
class PatternMatcher {
public:
  PatternMatcher(mlir::func::FuncOp example, const Rewriter &program);

  /// The occurrence whose first result is `root`, if there is one.
  std::optional<Occurrence> find(mlir::Value root);

  /// A quick test that most values fail, and that `find` starts with.
  bool mayEndAt(mlir::Value root) const;

  /// After `find` has failed, what was wrong if the ops themselves were the right ones.
  const Objection &nearMiss() const { return objection; }

private:
  /// An edge that is still to be matched: an operand of a node, or else a result.
  struct Task {
    Pair<mlir::Value> values;
    std::optional<size_t> user;
    size_t position;
  };
  using Values = llvm::ArrayRef<mlir::Value>;

  bool solve();
  bool solveResult(size_t position);
  bool solveEdge(const Task &task);
  bool solveArgument(const Task &task, mlir::Value argument, Values theirs, bool isRearranged);
  bool solveCaptured(const Task &task, mlir::Value argument);
  bool solveOp(const Task &task, mlir::Value ours, Values theirs);
  bool solveOperands(const Task &task, Values theirs, Values expected, Values found);
  bool solveChain(const Task &task, Values theirs, Values expected,
                  llvm::SmallVector<mlir::Value> found, size_t settled);
  bool link(const Task &task, size_t node, Values passed);
  size_t nodeOf(mlir::Value ours, mlir::Value theirs = nullptr) const;
  bool isComplete();
  llvm::SmallVector<mlir::Value> valuesNearMatch() const;

  mlir::func::FuncOp example;
  mlir::ValueRange returned;
  const Rewriter &program;
  /// What the first result is computed by, to turn most values down at once.
  llvm::StringRef rootName;
  /// Whether the example rearranges its first result after computing it.
  bool endsInLayout;

  AxisComparer axes;
  Match match;
  llvm::SmallVector<Task> agenda;
  llvm::SmallVector<mlir::Operation *> covered;
  int64_t stepsLeft = 0;
  /// Whether chains of sums and of products may be in another order.
  bool reordersChains = false;
  Objection objection;
};

} // namespace hlokit::raising
