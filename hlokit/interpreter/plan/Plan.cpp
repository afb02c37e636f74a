#include "hlokit/interpreter/plan/Plan.h"

#include "hlokit/ir/Extents.h"
#include "hlokit/ir/Ops.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cstring>
#include <ctime>

using namespace mlir;

namespace hlokit {
namespace {

/// Threads usually have 8 MiB of stack.
constexpr intptr_t maxStackMebibytes = 6;

[[noreturn]] void failOnType(const char *what, size_t index, const Tensor &tensor,
                             const DeclaredType &type) {
  fail(Twine(what) + " " + Twine(index) + " is " + describe(tensor) + ", but must be " +
       type.describe());
}

/// It is read before every step, and an exact clock takes as long as a small step does.
std::chrono::nanoseconds coarseTime() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// The slots of one execution of a plan.
class Frame {
public:
  Frame(const Plan &plan, ArrayRef<Tensor> destinations)
      : plan(plan), destinations(destinations), slots(plan.slotCount) {}

  void load(ArrayRef<Plan::Operand> operands, SmallVectorImpl<Tensor> &tensors) {
    for (auto [kind, index] : operands) {
      if (kind == Plan::Operand::LastUse)
        tensors.push_back(std::move(slots[index]));
      else
        tensors.push_back(kind == Plan::Operand::Constant ? plan.constants[index] : slots[index]);
    }
  }

  void store(const char *what, ArrayRef<Plan::Result> results, SmallVectorImpl<Tensor> &tensors) {
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i].type.admits(tensors[i]))
        failOnType(what, i, tensors[i], results[i].type);
      if (results[i].slot >= 0)
        slots[results[i].slot] = std::move(tensors[i]);
    }
    tensors.clear();
  }

  void perform(const Plan::Instruction &instruction, Run &run) {
    load(instruction.operands, operands);
    for (const Plan::Result &result : instruction.results)
      if (result.output >= 0 && !destinations.empty())
        results.push_back(destinations[result.output]);
      else
        results.emplace_back();
    MutableArrayRef<Tensor> all = operands;
    Call call{instruction.ops.back(), all.drop_back(instruction.captureCount), results,
              all.take_back(instruction.captureCount), run};
    instruction.step(call);
    operands.clear();
    store("result", instruction.results, results);
  }

  void performTimed(const Plan::Instruction &instruction, Run &run) {
    double earlier = std::exchange(run.secondsInside, 0);
    auto start = Run::Clock::now();
    perform(instruction, run);
    double seconds = std::chrono::duration<double>(Run::Clock::now() - start).count();
    std::lock_guard lock(run.shared.mutex);
    for (Operation *op : instruction.ops) {
      Profile::Entry &entry = run.profile->ops[op->getName().getStringRef()];
      ++entry.calls;
      entry.seconds += (seconds - run.secondsInside) / instruction.ops.size();
    }
    run.secondsInside = earlier + seconds;
  }

private:
  const Plan &plan;
  ArrayRef<Tensor> destinations;
  std::vector<Tensor> slots;
  SmallVector<Tensor, 4> operands;
  Tensors results;
};

/// The elementwise form of a region takes these after its arguments.
Tensors outsideValues(const Plan &plan, ArrayRef<Tensor> captures) {
  Tensors values(captures);
  llvm::append_range(values, plan.constants);
  return values;
}

} // namespace

void rethrowAt(Operation *op) {
  try {
    throw;
  } catch (OpError &error) {
    if (op != error.op && isa<func::CallOp, stablehlo::CompositeOp>(op))
      error.callers.push_back(op);
    throw;
  } catch (const std::bad_alloc &) {
    throw OpError(op, "needs more memory than the system has");
  } catch (const std::exception &error) {
    throw OpError(op, error.what());
  }
}

bool DeclaredType::admits(const Tensor &tensor) const {
  if (tensor.type != element)
    return false;
  if (!shape || shape.getShape() == ArrayRef(tensor.shape))
    return true;
  return stablehlo::areCompatible(stablehlo::extentsOf(shape),
                                  stablehlo::Extents(tensor.shape.begin(), tensor.shape.end()));
}

std::string DeclaredType::describe() const {
  if (!shape)
    return numpyName(element).str();
  auto describeExtent = [](stablehlo::Extent extent) {
    if (extent.limit() == stablehlo::kDynamic)
      return std::string("?");
    return (extent.isStatic() ? "" : "<=") + std::to_string(extent.limit());
  };
  auto sizes = llvm::map_to_vector(stablehlo::extentsOf(shape), describeExtent);
  return numpyName(element).str() + "[" + llvm::join(sizes, ", ") + "]";
}

std::string describe(const Tensor &tensor) {
  return numpyName(tensor.type).str() + formatShape(tensor.shape);
}

void Run::checkCancelled() const {
  if (!shared.options.isCancelled)
    return;
  if (!shared.isCancelled && std::this_thread::get_id() == shared.callingThread &&
      coarseTime() >= shared.nextCancellationCheck) {
    shared.isCancelled = shared.options.isCancelled();
    shared.nextCancellationCheck = coarseTime() + std::chrono::milliseconds(20);
  }
  if (shared.isCancelled)
    fail("was cancelled");
}

Process *Call::process() const { return run.process; }

void Call::checkCancelled() const { run.checkCancelled(); }

Tensors Plan::execute(Run &run, Tensors arguments, ArrayRef<Tensor> destinations) const {
  if (run.callDepth + inlinedDepth > maxCallDepth) {
    std::string message = "exceeds the limit of " + std::to_string(maxCallDepth) +
                          " on the depth of calls and composites";
    if (run.callDepth > maxCallDepth)
      fail(message);
    throw OpError(deepestInlinedCall, message);
  }
  if (run.stackStart - intptr_t(__builtin_frame_address(0)) > maxStackMebibytes << 20)
    fail("exceeds the limit of " + Twine(maxStackMebibytes) +
         " MiB of stack for the calls and regions that are open at once");
  if (arguments.size() != inputs.size())
    fail("takes " + Twine(inputs.size()) + " arguments, but was given " + Twine(arguments.size()));

  auto frame = std::make_unique<Frame>(*this, destinations);

  frame->store("argument", inputs, arguments);
  for (const Instruction &instruction : instructions) {
    try {
      run.checkCancelled();
      if (run.profile)
        frame->performTimed(instruction, run);
      else
        frame->perform(instruction, run);
    } catch (const std::exception &) {
      rethrowAt(instruction.ops.back());
    }
  }
  frame->load(results, arguments);
  return arguments;
}

MutableArrayRef<Tensor> Body::capturesIn(const Call &call) const {
  return call.captures.slice(firstCapture, plan->captureCount);
}

Tensors Body::runLast(Call &call) const {
  Tensors captures;
  llvm::move(capturesIn(call), std::back_inserter(captures));
  llvm::fill(call.captures, Tensor());
  llvm::SaveAndRestore deeper(call.run.callDepth, call.run.callDepth + callDepth);
  return plan->execute(call.run, std::move(captures));
}

Tensors Body::run(const Call &call, Tensors arguments) const {
  llvm::SaveAndRestore deeper(call.run.callDepth, call.run.callDepth + callDepth);
  llvm::append_range(arguments, capturesIn(call));
  return plan->execute(call.run, std::move(arguments));
}

Tensors Body::runAsProcess(const Call &call, Tensors arguments, Process &process) const {
  Run run{call.run.shared, &process, call.run.callDepth + callDepth};
  BudgetScope scope(run.shared.budget);
  llvm::append_range(arguments, capturesIn(call));
  return plan->execute(run, std::move(arguments));
}

Tensors Body::map(const Call &call, Tensors arguments) const {
  Dims shape = arguments[0].shape;
  Tensors results(plan->results.size());
  if (plan->elementwise) {
    llvm::append_range(arguments, outsideValues(*plan, capturesIn(call)));
    plan->elementwise->run(arguments, shape, results);
    return results;
  }

  for (auto [result, type] : llvm::zip(results, plan->resultTypes))
    result = Tensor::allocate(type, shape);
  for (Tensor &argument : arguments)
    argument = argument.dense();
  ElementFunction function = onElements(call);
  for (int64_t i = 0, size = product(shape); i < size; ++i) {
    auto at = [i](const Tensor &tensor) -> void * {
      return tensor.bytes + i * byteWidth(tensor.type);
    };
    function(llvm::map_to_vector(arguments, at).data(), llvm::map_to_vector(results, at).data());
  }
  return results;
}

ElementFunction Body::onElements(const Call &call) const {
  size_t argumentCount = plan->inputs.size() - plan->captureCount;
  if (const std::optional<FusedLoop> &loop = plan->elementwise) {
    FusedLoop::Scratch scratch = loop->makeScratch();
    Tensors outside = outsideValues(*plan, capturesIn(call));
    for (auto [i, value] : llvm::enumerate(outside))
      scratch.values[argumentCount + i] = value.bytes;
    return [&loop, scratch, argumentCount](const void *const *arguments,
                                           void *const *results) mutable {
      std::copy_n(arguments, argumentCount, scratch.values.begin());
      loop->runOnce(scratch, results);
    };
  }
  return [body = *this, &call, argumentCount](const void *const *arguments, void *const *results) {
    // Copies, since a result may be an argument, and go where another argument came from.
    Tensors scalars;
    for (size_t i = 0; i < argumentCount; ++i)
      scalars.push_back(
          Tensor::borrow(body.plan->inputs[i].type.element, {}, arguments[i]).writable());
    for (const Tensor &result : body.run(call, std::move(scalars)))
      std::memcpy(*results++, result.bytes, byteWidth(result.type));
  };
}

} // namespace hlokit
