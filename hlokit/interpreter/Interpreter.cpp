#include "hlokit/interpreter/Interpreter.h"

#include "hlokit/interpreter/ops/ManualCalls.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/support/Progress.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hlokit {
namespace {

/// Throws whatever goes wrong in `action` as an OpError, at `op` if it has no other place.
template <typename Action>
auto locatingErrors(Operation *op, Action action) {
  try {
    return action();
  } catch (const OpError &) {
    throw;
  } catch (const std::exception &) {
    rethrowAt(op);
  }
}

// Not `emitOpError`, whose note would print the op with all its constants and regions.
LogicalResult report(const OpError &error) {
  InFlightDiagnostic diagnostic = emitError(error.op->getLoc());
  if (auto function = dyn_cast<func::FuncOp>(error.op))
    diagnostic << "@" << function.getName() << ": ";
  else
    diagnostic << "'" << error.op->getName().getStringRef() << "' op ";
  diagnostic << StringRef(error.what()).str();
  constexpr size_t callersShown = 8;
  for (Operation *caller : ArrayRef(error.callers).take_front(callersShown))
    diagnostic.attachNote(caller->getLoc()) << "called from here";
  return diagnostic;
}

bool watchesComposites(const RunOptions &options) {
  return options.profile || options.observeComposite;
}

Tensors execute(const Plan &plan, ArrayRef<Tensor> arguments, const RunOptions &options,
                const std::shared_ptr<BufferPool> &pool, llvm::function_ref<Tensor(Tensor)> finish,
                int64_t devices = 1) {
  Run::Shared shared{options, std::make_shared<Budget>(options.memoryLimit, pool)};
  BudgetScope scope(shared.budget);
  Run run{shared};
  Tensors results = executeOnDevices(plan, run, arguments, devices);
  for (Tensor &result : results)
    result = finish(std::move(result));
  return results;
}

Tensor ownMemory(Tensor tensor) { return std::move(tensor).writable(); }

Tensors executeOp(Operation *op, ArrayRef<Tensor> operands, const RunOptions &options,
                  llvm::function_ref<Tensor(Tensor)> finish) {
  UserKernels none;
  Program program(none, watchesComposites(options));
  return execute(program.planSingleOp(op), operands, options, nullptr, finish);
}

} // namespace

FailureOr<func::FuncOp> findEntryFunction(ModuleOp module) {
  if (auto main = module.lookupSymbol<func::FuncOp>("main"))
    return main;
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  if (functions.size() == 1)
    return functions[0];
  if (auto inner = module.getOps<ModuleOp>(); functions.empty() && llvm::hasSingleElement(inner))
    return findEntryFunction(*inner.begin());
  return emitError(module.getLoc())
         << "needs a function @main or a single function to run, but has " << functions.size()
         << " functions";
}

struct Executable::State {
  /// Runs that watch composites need a plan of their own, which is made when the first one starts.
  const Plan &plan(bool keepsComposites) {
    std::lock_guard lock(mutex);
    if (!plans[keepsComposites]) {
      auto contextLock = lockContext(function.getContext());
      Progress progress("Reading weights");
      auto &program = programs[keepsComposites].emplace(kernels, keepsComposites);
      plans[keepsComposites] = &program.planEntry(function);
    }
    return *plans[keepsComposites];
  }

  func::FuncOp function;
  UserKernels kernels;
  int64_t devices = 1;
  std::shared_ptr<BufferPool> pool = std::make_shared<BufferPool>();
  std::mutex mutex;
  std::optional<Program> programs[2];
  const Plan *plans[2] = {};
};

FailureOr<Executable> Executable::plan(func::FuncOp function, UserKernels kernels) {
  Executable executable;
  executable.state = std::make_shared<State>();
  executable.state->function = function;
  executable.state->kernels = std::move(kernels);
  try {
    executable.state->plan(false);
    executable.state->devices = devicesForManualCalls(function);
    return executable;
  } catch (const OpError &error) {
    return report(error);
  }
}

FailureOr<Tensors> Executable::run(ArrayRef<Tensor> arguments, const RunOptions &options) const {
  try {
    return locatingErrors(state->function, [&] {
      return execute(state->plan(watchesComposites(options)), arguments, options, state->pool,
                     ownMemory, state->devices);
    });
  } catch (const OpError &error) {
    return report(error);
  }
}

FailureOr<Tensors> interpret(ModuleOp module, ArrayRef<Tensor> arguments,
                             const RunOptions &options) {
  FailureOr<func::FuncOp> function = findEntryFunction(module);
  if (failed(function))
    return failure();
  FailureOr<Executable> executable = Executable::plan(*function);
  if (failed(executable))
    return failure();
  return executable->run(arguments, options);
}

FailureOr<Tensors> evaluate(Operation *op, ArrayRef<Tensor> operands, const RunOptions &options) {
  try {
    return locatingErrors(op, [&] { return executeOp(op, operands, options, ownMemory); });
  } catch (const OpError &error) {
    return report(error);
  }
}

FailureOr<SmallVector<DenseElementsAttr>>
evaluateConstants(Operation *op, ArrayRef<ElementsAttr> operands, const RunOptions &options) {
  try {
    // A splat stays one element. The other results may borrow from the operands, which outlive
    // them.
    auto keepSplat = [](const Tensor &tensor) {
      return tensor.isSplat() ? tensor : tensor.dense();
    };
    Tensors tensors = llvm::map_to_vector<2>(operands, Tensor::fromAttribute);
    for (auto [tensor, type] : llvm::zip(tensors, leavesOf(op->getOperandTypes())))
      if (ElementType stored = declaredTypeOf(type).element;
          bitWidth(stored) == bitWidth(tensor.type))
        tensor.type = stored;
    SmallVector<DenseElementsAttr> attributes;
    Tensors results = executeOp(op, tensors, options, keepSplat);
    for (auto [result, type] : llvm::zip(results, leavesOf(op->getResultTypes()))) {
      DenseElementsAttr attribute = result.toAttribute(op->getContext());
      if (Type element = getElementTypeOrSelf(type); element.isIndex())
        attribute = DenseElementsAttr::getFromRawBuffer(attribute.getType().clone(element),
                                                        attribute.getRawData());
      attributes.push_back(attribute);
    }
    return attributes;
  } catch (const std::exception &) {
    return failure();
  }
}

} // namespace hlokit
