#pragma once

#include "hlokit/compare/judge/Noise.h"
#include "hlokit/compare/watch/Flat.h"

namespace hlokit {

/// A tensor in a few numbers: each element is added to one of them, with a random sign. Two
/// sketches are about as far apart as their tensors, also if these differ in a single element.
struct Sketch {
  static Sketch of(const Tensor &tensor);
  double distanceTo(const Sketch &other) const;

  int64_t size = 0;
  std::array<double, 16> sums = {};
};

/// The values of one run, in the order in which they were made.
class Trace {
public:
  struct Event {
    mlir::Value value;
    Sketch sketch;
    /// How far rounding may move the sketch.
    double tolerance = 0;
    /// The events that it was computed from.
    llvm::SmallVector<int, 2> inputs;
  };

  Trace(mlir::func::FuncOp function, Precision coarsest);

  mlir::LogicalResult record(llvm::ArrayRef<Tensor> arguments, const RunOptions &options);

  /// Of the function's result that has this leaf.
  llvm::SmallVector<int, 2> eventsOfResult(size_t leaf) const;
  Place placeOf(const Event &event) const;

  std::vector<Event> events;

private:
  void note(mlir::Value value, llvm::ArrayRef<mlir::Value> sources, const Tensor &tensor);
  /// The probed values that stand for `value`.
  void addSources(mlir::Value value, llvm::SmallVectorImpl<mlir::Value> &sources) const;

  ProbedProgram program;
  Flattener flattener;
  Jitter jitter;
  llvm::SetVector<mlir::Value> probed;
  llvm::SmallVector<llvm::SmallVector<mlir::Value>> resultSources;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<int, 1>> eventsOf;
  /// In a run with jitter, how often each value has been made.
  std::optional<llvm::DenseMap<mlir::Value, size_t>> repeats;
};

} // namespace hlokit
