#pragma once

#include "hlokit/analysis/Reducers.h"
#include "hlokit/interpreter/Tensor.h"
#include "mlir/IR/Operation.h"

#include <functional>

// How an op family plugs into the interpreter. A planner reads an op once and returns a step, which
// then runs on tensors any number of times, perhaps on several threads at once. Both report faults
// with `fail`. For example:
//
//   registry.add<TransposeOp>(Quantized::Stored, [](TransposeOp op, Planner &) -> Step {
//     return [order = op.getPermutation()](Call &call) {
//       call.results[0] = call.operands[0].transposed(order);
//     };
//   });
//
// A step takes sizes from its operands, since the op's types may be dynamic. In that case the op's
// verifier has passed on the operands' actual shapes, and the results are checked afterwards.

namespace hlokit {

class Plan;
struct Run;
/// One of the processes of `interpreter.run_parallel`.
struct Process;

/// One execution of one op. Tuples and futures appear as their leaves.
struct Call {
  mlir::Operation *op;
  /// With any strides. `std::move(operand).writable()` reuses the memory of one that is dead.
  llvm::MutableArrayRef<Tensor> operands;
  llvm::MutableArrayRef<Tensor> results;
  /// The outside values that the op's regions use.
  llvm::MutableArrayRef<Tensor> captures;
  Run &run;

  /// Null outside `interpreter.run_parallel`.
  Process *process() const;

  /// Throws if the user has cancelled the run. Long steps call it now and then.
  void checkCancelled() const;
};

using Step = std::function<void(Call &)>;

/// Applies a region to single elements, given and returned by address in their stored types. One
/// thread may use it at a time, during the call that it was made for.
using ElementFunction = std::function<void(const void *const *arguments, void *const *results)>;

/// A planned region or function. Its methods take the call of the op that it was planned for.
class Body {
public:
  Tensors run(const Call &call, Tensors arguments) const;

  /// Runs a region without arguments as the last thing that the call does. It uses up the captures,
  /// so that the region may reuse the memory of those that are dead.
  Tensors runLast(Call &call) const;

  /// Runs on a thread that the step has started, as one process of a grid.
  Tensors runAsProcess(const Call &call, Tensors arguments, Process &process) const;

  /// Applies a region over scalars at each index of arguments of one shape: in vectorised loops if
  /// all its ops are elementwise, or else one index at a time.
  Tensors map(const Call &call, Tensors arguments) const;

  ElementFunction onElements(const Call &call) const;

private:
  friend class PlanBuilder;
  llvm::MutableArrayRef<Tensor> capturesIn(const Call &call) const;

  const Plan *plan = nullptr;
  /// The region's share of `Call::captures`.
  unsigned firstCapture = 0;
  /// How many calls deeper it is than the plan that holds its op.
  int callDepth = 0;
};

/// What a planner may ask for.
class Planner {
public:
  virtual Body planRegion(mlir::Region &region) = 0;
  virtual Body planFunction(llvm::StringRef symbol) = 0;

  /// The element type of an operand or result of the op as its step sees it.
  virtual ElementType typeOf(mlir::Value value) const = 0;

protected:
  ~Planner() = default;
};

/// What a step sees of quantized tensors.
enum class Quantized {
  /// Floats: operands are dequantized before it, and results quantized after it.
  Expressed,
  /// The stored integers, as suits ops that move data or leave arithmetic to their regions.
  Stored,
};

class Registry {
public:
  using PlanOp = std::function<Step(mlir::Operation *, Planner &)>;

  /// The loop of an elementwise op on a compute type, or null if it has none. It returns that type
  /// too, or Bool if the op's result is boolean.
  using ChooseLoop = std::function<Loop(ElementType)>;

  template <typename Op>
  void add(Quantized quantized, Step (*plan)(Op, Planner &)) {
    add(Op::getOperationName(), quantized,
        [plan](mlir::Operation *op, Planner &planner) { return plan(Op(op), planner); });
  }
  virtual void add(llvm::StringRef opName, Quantized quantized, PlanOp plan) = 0;
  virtual void addCustomCall(llvm::StringRef target, Quantized quantized, PlanOp plan) = 0;

  /// An op, or else a custom call target, whose operands have one type and shape. It joins fused
  /// loops, and gets narrow and quantized types for free.
  virtual void addElementwise(llvm::StringRef name, ChooseLoop choose) = 0;

  /// An op such as `chlo.broadcast_add`: `broadcast` replaces `Call::operands` by tensors of one
  /// shape, and the elementwise op `target` is applied to them. A comparison takes its direction
  /// and type from the op's attributes of the usual names.
  virtual void addBroadcasting(llvm::StringRef opName, llvm::StringRef target,
                               PlanOp broadcast) = 0;

protected:
  ~Registry() = default;
};

} // namespace hlokit
