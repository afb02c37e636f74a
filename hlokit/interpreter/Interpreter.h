#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

#include <functional>

// Throughout, a tuple is passed as its leaves in order, a token as Tensor::token(), and a quantized
// tensor as its stored integers. A failure has been reported as a diagnostic at the op concerned.

namespace hlokit {

/// Computes the results of a custom call or a composite from dense operands, which it must not
/// change. It reports a fault by throwing any std::exception.
using UserKernel = std::function<Tensors(mlir::Operation *op, llvm::ArrayRef<Tensor> operands)>;

struct UserKernels {
  /// By `call_target_name`.
  llvm::StringMap<UserKernel> customCalls;
  /// By `name`; these run in place of the decomposition.
  llvm::StringMap<UserKernel> composites;
};

struct Profile {
  struct Entry {
    int64_t calls = 0;
    double seconds = 0;
  };
  /// By op name, without the time of the ops inside. Ops that share a loop share its time equally.
  llvm::StringMap<Entry> ops;
  /// By composite name, with the time of everything inside.
  llvm::StringMap<Entry> composites;
};

struct RunOptions {
  /// The most bytes that the run's own tensors may take at once; 0 is what the process may have.
  int64_t memoryLimit = 0;
  /// Asked on the calling thread between ops, at most every 20 ms; true makes the run fail.
  std::function<bool()> isCancelled;
  /// Times are added to it.
  Profile *profile = nullptr;
  /// Sees the dense results of each composite as it ends, so an inner one before the outer. They
  /// may borrow from the arguments and the module.
  std::function<void(mlir::Operation *composite, llvm::ArrayRef<Tensor> results)> observeComposite;
  /// Decides the numbers that `stablehlo.rng` draws.
  uint64_t seed = 0;
};

/// `@main`, or else the only function.
mlir::FailureOr<mlir::func::FuncOp> findEntryFunction(mlir::ModuleOp module);

/// A function that is planned once and may be run many times, also from several threads at once.
/// Its module must be valid, and stay alive and unchanged.
class Executable {
public:
  static mlir::FailureOr<Executable> plan(mlir::func::FuncOp function, UserKernels kernels = {});

  /// Arguments are checked against the signature and never changed. Results are dense, and each
  /// owns its memory.
  mlir::FailureOr<Tensors> run(llvm::ArrayRef<Tensor> arguments,
                               const RunOptions &options = {}) const;

private:
  struct State;
  std::shared_ptr<State> state;
};

/// Plans and runs the entry function.
mlir::FailureOr<Tensors> interpret(mlir::ModuleOp module, llvm::ArrayRef<Tensor> arguments = {},
                                   const RunOptions &options = {});

/// Runs one op, whose regions use no outside values apart from constants.
mlir::FailureOr<Tensors> evaluate(mlir::Operation *op, llvm::ArrayRef<Tensor> operands,
                                  const RunOptions &options = {});

/// Runs one op on constants, to fold it. Unlike all of the above, it fails silently.
mlir::FailureOr<llvm::SmallVector<mlir::DenseElementsAttr>>
evaluateConstants(mlir::Operation *op, llvm::ArrayRef<mlir::ElementsAttr> operands,
                  const RunOptions &options = {});

} // namespace hlokit
