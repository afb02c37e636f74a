#include "hlokit/compare/watch/Probes.h"

#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

constexpr StringLiteral kProbeTarget = "hlokit.probe";

ProbedProgram::ProbedProgram(func::FuncOp original)
    : module(cast<ModuleOp>(original->getParentOp()->clone(copies))),
      entry(cast<func::FuncOp>(copies.lookup(original.getOperation()))) {}

Operation *ProbedProgram::add(OpBuilder &builder, Location location, ValueRange operands,
                              TypeRange results, Probe probe) {
  assert(!executable && "a planned program must not change");
  Operation *call = builder.create(
      location, builder.getStringAttr(CustomCallOp::getOperationName()), operands, results,
      {builder.getNamedAttr("call_target_name", builder.getStringAttr(kProbeTarget))});
  probes[call] = std::move(probe);
  return call;
}

void ProbedProgram::change(Value value, Change change) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Operation *call =
      add(builder, value.getLoc(), value, value.getType(),
          [change = std::move(change)](ArrayRef<Tensor> seen) { return Tensors{change(seen[0])}; });
  value.replaceAllUsesExcept(call->getResult(0), call);
}

void ProbedProgram::change(OpOperand &use, Change change) {
  OpBuilder builder(use.getOwner());
  Operation *call =
      add(builder, use.getOwner()->getLoc(), use.get(), use.get().getType(),
          [change = std::move(change)](ArrayRef<Tensor> seen) { return Tensors{change(seen[0])}; });
  use.set(call->getResult(0));
}

void ProbedProgram::watchBefore(Operation *op, ValueRange values, Watcher watcher) {
  OpBuilder builder(op);
  add(builder, op->getLoc(), values, {}, [watcher = std::move(watcher)](ArrayRef<Tensor> seen) {
    watcher(seen);
    return Tensors();
  });
}

FailureOr<Tensors> ProbedProgram::run(ArrayRef<Tensor> arguments, const RunOptions &options) {
  if (!executable) {
    UserKernels kernels;
    kernels.customCalls[kProbeTarget] = [this](Operation *op, ArrayRef<Tensor> operands) {
      auto probe = probes.find(op);
      if (probe == probes.end())
        fail("the target " + kProbeTarget + " is reserved");
      std::lock_guard lock(mutex);
      return probe->second(operands);
    };
    FailureOr<Executable> planned = Executable::plan(entry, std::move(kernels));
    if (failed(planned))
      return failure();
    executable = *planned;
  }
  return executable->run(arguments, options);
}

LogicalResult watchRun(func::FuncOp function, ArrayRef<Tensor> arguments, Operation *op,
                       ValueRange values, const RunOptions &options,
                       function_ref<bool(ArrayRef<Tensor>)> wantsMore) {
  ProbedProgram program(function);
  bool hasEnough = false;
  program.watchBefore(
      program.copies.lookup(op),
      llvm::map_to_vector(values, [&](Value value) { return program.copies.lookup(value); }),
      [&](ArrayRef<Tensor> seen) {
        hasEnough = !wantsMore(seen);
        if (hasEnough)
          fail("the rest of the run is not needed");
      });
  QuietScope quiet(function.getContext());
  return success(succeeded(program.run(arguments, options)) || hasEnough);
}

bool isControlFlow(Operation *op) { return isa<WhileOp, IfOp, CaseOp>(op); }

} // namespace hlokit
