#pragma once

#include "hlokit/interpreter/Interpreter.h"
#include "mlir/IR/IRMapping.h"

namespace hlokit {

/// A copy of a program in which code of ours sees or changes values during a run. Each probe is a
/// custom call, so the interpreter's own planner deals with loops, calls and memory.
class ProbedProgram {
public:
  using Change = std::function<Tensor(const Tensor &)>;
  /// Gets the leaves of the values, which it may keep. It stops the run by throwing RunError.
  using Watcher = std::function<void(llvm::ArrayRef<Tensor>)>;

  explicit ProbedProgram(mlir::func::FuncOp original);
  ProbedProgram(const ProbedProgram &) = delete;

  // The copy may be changed, and probed, until the first run. These take its own ops and values.

  /// For all users of a tensor.
  void change(mlir::Value value, Change change);
  void change(mlir::OpOperand &use, Change change);
  void watchBefore(mlir::Operation *op, mlir::ValueRange values, Watcher watcher);
  bool isProbe(mlir::Operation *op) const { return probes.contains(op); }

  mlir::FailureOr<Tensors> run(llvm::ArrayRef<Tensor> arguments, const RunOptions &options);

  /// From the original to the copy.
  mlir::IRMapping copies;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp entry;

private:
  using Probe = std::function<Tensors(llvm::ArrayRef<Tensor>)>;
  mlir::Operation *add(mlir::OpBuilder &builder, mlir::Location location, mlir::ValueRange operands,
                       mlir::TypeRange results, Probe probe);

  llvm::DenseMap<mlir::Operation *, Probe> probes;
  /// The processes of a sharded program run on threads of their own.
  std::mutex mutex;
  std::optional<Executable> executable;
};

/// The leaves of `values` just before `op`, each time that a run of `function` gets there, for as
/// long as `wantsMore` says so.
mlir::LogicalResult watchRun(mlir::func::FuncOp function, llvm::ArrayRef<Tensor> arguments,
                             mlir::Operation *op, mlir::ValueRange values,
                             const RunOptions &options,
                             llvm::function_ref<bool(llvm::ArrayRef<Tensor>)> wantsMore);

/// Whether the regions of the op hold steps of the program, and not a rule for single elements.
bool isControlFlow(mlir::Operation *op);

} // namespace hlokit
