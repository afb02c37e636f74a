#pragma once

#include "hlokit/compare/judge/Precision.h"
#include "hlokit/compare/watch/Probes.h"

// A program's rounding noise is measured by running it with more of it: each op that rounds has its
// results moved by a few units in the last place, up or down at random.
//
// One run in f64 would give only the error that the interpreter happened to make. That is zero
// where it was lucky, says nothing of an argmax that another back end's rounding tips over, and
// needs every weight again at twice the size.

namespace hlokit {

/// Which way each element is moved. Samples 0 and 1 move every element in opposite directions, as
/// do 2 and 3, so that a comparison that is nearly tied goes the other way in one of them.
class Jitter {
public:
  /// Probes the ops that round, except those whose type is coarser than `coarsest`.
  void addTo(ProbedProgram &program, Precision coarsest);

  /// For the next run. With none, it changes nothing.
  void choose(std::optional<unsigned> sample);

private:
  void addTo(ProbedProgram &program, mlir::Operation *op, Precision coarsest);

  std::optional<unsigned> sample;
  /// How many tensors have been moved in this run.
  uint64_t moved = 0;
  /// In the sum that is being computed.
  int64_t operandSize = 0;
};

/// A function that is run with jitter. It costs nothing until its first run.
class NoisyProgram {
public:
  NoisyProgram(mlir::func::FuncOp function, Precision coarsest)
      : function(function), coarsest(coarsest) {}

  /// Fails silently, as when the noise keeps a loop from ending.
  mlir::FailureOr<Tensors> run(llvm::ArrayRef<Tensor> arguments, unsigned sample,
                               const RunOptions &options);

  mlir::func::FuncOp function;
  Precision coarsest;

private:
  Jitter jitter;
  std::optional<ProbedProgram> program;
};

} // namespace hlokit
