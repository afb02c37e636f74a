#pragma once

#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/interpreter/fused/FusedLoop.h"
#include "hlokit/interpreter/plan/Memory.h"
#include "hlokit/interpreter/plan/Step.h"

#include <chrono>
#include <thread>

namespace hlokit {

constexpr int maxCallDepth = 1000;

/// A RunError that has been traced to an op.
struct OpError : std::runtime_error {
  OpError(mlir::Operation *op, const std::string &message) : std::runtime_error(message), op(op) {}

  mlir::Operation *op;
  /// The calls and composites that led there, the innermost first.
  std::vector<mlir::Operation *> callers;
};

/// Call it while handling an exception: throws it again as an OpError, at `op` unless it has an op.
[[noreturn]] void rethrowAt(mlir::Operation *op);

/// What the program says of a tensor. Every tensor of a run is held to it, which is what lets steps
/// rely on the verifiers.
struct DeclaredType {
  ElementType element = ElementType::Bool;
  /// Only its shape and bounds count. Null if nothing is known of them.
  mlir::RankedTensorType shape;

  bool admits(const Tensor &tensor) const;

  /// Such as `float32[?, 3]`.
  std::string describe() const;
};
std::string describe(const Tensor &tensor);

/// The state of one thread of a run.
struct Run {
  using Clock = std::chrono::steady_clock;

  struct Shared {
    const RunOptions &options;
    std::shared_ptr<Budget> budget;
    std::thread::id callingThread = std::this_thread::get_id();
    std::chrono::nanoseconds nextCancellationCheck = {};
    std::atomic<bool> isCancelled = false;
    /// How many executions of `stablehlo.rng` there have been.
    std::atomic<uint64_t> randomStreams = 0;
    /// Guards the profile and the observer.
    std::mutex mutex = {};
  };

  void checkCancelled() const;

  Shared &shared;
  Process *process = nullptr;
  int callDepth = 0;
  /// Calls and regions are run by recursion, so their depth is measured from here.
  intptr_t stackStart = intptr_t(__builtin_frame_address(0));
  /// What the profile holds already of the time that the current op has taken.
  double secondsInside = 0;
  /// Where the times of ops go.
  Profile *profile = shared.options.profile;
};

/// A function or region as a list of steps that pass tensors through numbered slots.
class Plan {
public:
  struct Operand {
    enum Kind : uint8_t { Constant, Shared, LastUse };
    Kind kind;
    /// Of a constant or a slot.
    int index;
  };

  struct Result {
    /// Negative if nothing uses it.
    int slot;
    DeclaredType type;
    /// Which of the plan's results it is, or else negative.
    int output = -1;
  };

  struct Instruction {
    Step step;
    /// Those that it does the work of. Errors are reported at the last.
    llvm::SmallVector<mlir::Operation *, 1> ops;
    /// The captures come last.
    llvm::SmallVector<Operand, 3> operands;
    llvm::SmallVector<Result, 1> results;
    unsigned captureCount = 0;
  };

  /// Takes the arguments, then the captures. `destinations`, if given, has for each result a null
  /// tensor or memory that the result may be, but need not be, written to.
  Tensors execute(Run &run, Tensors arguments, llvm::ArrayRef<Tensor> destinations = {}) const;

  /// The arguments, then the captures.
  llvm::SmallVector<Result, 2> inputs;
  unsigned captureCount = 0;
  Tensors constants;
  std::vector<Instruction> instructions;
  llvm::SmallVector<Operand, 2> results;
  llvm::SmallVector<ElementType, 2> resultTypes;
  int slotCount = 0;

  /// The innermost call that was replaced by its function's ops, and how many calls deep that is.
  mlir::Operation *deepestInlinedCall = nullptr;
  int inlinedDepth = 0;

  /// The whole of an elementwise region over scalars, from its inputs and then its constants.
  std::optional<FusedLoop> elementwise;
};

} // namespace hlokit
