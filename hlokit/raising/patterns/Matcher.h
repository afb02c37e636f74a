#pragma once

#include "hlokit/raising/patterns/Match.h"

namespace hlokit::patterns {

struct Occurrence {
  /// One for each argument and result of the example.
  llvm::SmallVector<mlir::Value> operands, results;
  /// What computes the results from the operands, in no order.
  llvm::SmallPtrSet<mlir::Operation *, 16> ops;
};

/// Searches a program for one example. Every argument of the example must reach a result.
class Matcher {
public:
  Matcher(mlir::func::FuncOp example, Graph &examples, Graph &program);

  /// The occurrence whose first result is `root`, if there is one.
  std::optional<Occurrence> find(mlir::Value root);

  /// After `find` has failed, what was wrong if the ops themselves were the right ones.
  const Objection &nearMiss() const { return objection; }

private:
  /// An edge that is still to be matched: an operand of a node, or else a result.
  struct Task {
    Pair<Place> places;
    std::optional<size_t> user;
    size_t position;
  };
  using Sources = llvm::ArrayRef<Source>;

  bool solve();
  bool solveResult(size_t position);
  bool solveEdge(const Task &task);
  bool solveArgument(const Task &task, const Source &ours, Sources theirs, bool isRearranged);
  bool solveOp(const Task &task, const Source &ours, Sources theirs);
  bool link(const Task &task, size_t node, const Source &ours, Sources theirs, size_t chosen);
  bool isComplete();
  llvm::SmallVector<mlir::Value> valuesNearMatch() const;

  mlir::func::FuncOp example;
  mlir::ValueRange returned;
  Graph &examples, &program;
  /// What the first result is computed by, to turn most values down at once.
  llvm::StringRef rootName;

  Match match;
  llvm::SmallVector<Task> agenda;
  /// The places of each node of the match.
  llvm::SmallVector<Pair<Place>> places;
  llvm::SmallVector<mlir::Operation *> covered;
  int64_t stepsLeft = 0;
  Objection objection;
};

} // namespace hlokit::patterns
