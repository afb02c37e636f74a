#include "hlokit/interpreter/ops/Process.h"

#include "hlokit/interpreter/TestOps.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/ops/Sliding.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Ops.h"

#include <thread>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

void ProcessGrid::run(const Call &call, llvm::function_ref<void(Process &)> work) {
  std::vector<std::jthread> threads;
  std::unique_lock lock(mutex);
  try {
    for (int64_t id = 0; id < replicas * partitions; ++id)
      threads.emplace_back([this, id, work] { runProcess({*this, id}, work); });
    // Only this thread may ask whether the user has cancelled.
    while (!finished.wait_for(lock, std::chrono::milliseconds(20), [&] { return !unfinished; }))
      call.checkCancelled();
  } catch (const std::exception &) {
    failure = failure ? failure : std::current_exception();
    wakeAll();
  }
  lock.unlock();
  threads.clear();
  if (failure)
    std::rethrow_exception(failure);
}

void ProcessGrid::runProcess(Process process, llvm::function_ref<void(Process &)> work) {
  std::exception_ptr thrown;
  try {
    work(process);
  } catch (const std::exception &) {
    thrown = std::current_exception();
  }
  std::lock_guard lock(mutex);
  failure = failure ? failure : thrown;
  if (--unfinished == waiting.size() || thrown)
    wakeAll();
}

void ProcessGrid::wakeAll() {
  finished.notify_all();
  for (std::condition_variable &waker : wakers)
    waker.notify_all();
}

void ProcessGrid::send(const Mailbox &mailbox, Tensors message) {
  std::lock_guard lock(mutex);
  messages[mailbox].push_back(std::move(message));
  auto [first, end] = waiting.equal_range(mailbox);
  for (auto [awaited, process] : llvm::make_range(first, end))
    wakers[process].notify_all();
  waiting.erase(first, end);
}

Tensors ProcessGrid::receive(const Mailbox &mailbox, int64_t process) {
  std::unique_lock lock(mutex);
  auto isListed = [&] {
    auto [first, end] = waiting.equal_range(mailbox);
    return std::any_of(first, end, [&](const auto &entry) { return entry.second == process; });
  };
  while (!failure && !messages.contains(mailbox)) {
    if (!isListed())
      waiting.emplace(mailbox, process);
    if (waiting.size() == unfinished)
      break;
    wakers[process].wait(lock);
  }
  if (failure)
    fail("was stopped, since another process failed");
  auto queue = messages.find(mailbox);
  if (queue == messages.end())
    fail(
        "is in a deadlock: process " + Twine(process) + " waits for " +
        (mailbox.source == Mailbox::anyone ? "data" : "process " + std::to_string(mailbox.source)) +
        " on channel " + Twine(mailbox.channel) + ", and no process can go on");
  Tensors message = std::move(queue->second.front());
  queue->second.pop_front();
  if (queue->second.empty())
    messages.erase(queue);
  return message;
}

Step asProcess(std::function<void(Call &, Process &)> step) {
  return [step = std::move(step)](Call &call) {
    if (call.process())
      return step(call, *call.process());
    ProcessGrid grid(1, 1);
    Process alone = {grid, 0};
    step(call, alone);
  };
}

namespace {

constexpr Mailbox infeedMailbox = {"infeed"};

struct Participant {
  Body body;
  size_t firstOperand, operandCount, firstResult;
};

Step planRunParallel(interpreter::RunParallelOp op, Planner &planner) {
  std::vector<Participant> participants;
  size_t operands = 0, results = 0;
  for (auto row : op.getPrograms().getAsRange<ArrayAttr>())
    for (auto name : row.getAsRange<FlatSymbolRefAttr>()) {
      Body body = planner.planFunction(name.getValue());
      auto function = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, name);
      participants.push_back({body, operands, function.getNumArguments(), results});
      operands += function.getNumArguments();
      results += function.getNumResults();
    }
  std::vector<Body> feeds;
  if (op.getInfeed())
    for (auto name : op.getInfeedAttr().getAsRange<FlatSymbolRefAttr>())
      feeds.push_back(planner.planFunction(name.getValue()));

  return [participants, feeds, replicas = op.getPrograms().size()](Call &call) {
    if (call.process())
      fail("cannot run within another grid of processes");
    ProcessGrid grid(replicas, participants.size() / replicas);
    for (const Body &feed : feeds)
      grid.send(infeedMailbox, feed.run(call, {}));
    grid.run(call, [&](Process &process) {
      const Participant &own = participants[process.id];
      Tensors arguments(call.operands.slice(own.firstOperand, own.operandCount));
      llvm::move(own.body.runAsProcess(call, std::move(arguments), process),
                 call.results.begin() + own.firstResult);
    });
  };
}

void deliver(Call &call, Tensors message) {
  if (message.size() + 1 != call.results.size())
    fail("expects " + Twine(call.results.size() - 1) + " tensors, but received " +
         Twine(message.size()));
  llvm::move(message, call.results.begin());
  call.results.back() = Tensor::token();
}

/// Which queue a process sends to or receives from; none if the op's pairs leave it out. Without
/// pairs, and for the host, there is one queue for each channel.
template <typename Op>
auto findMailbox(Op op) {
  return [channel = op.getChannelHandle().getHandle(),
          pairs = op.getIsHostTransfer() ? Dims() : orEmpty(op.getSourceTargetPairsAttr())](
             const Process &process) -> std::optional<Mailbox> {
    if (pairs.empty())
      return Mailbox{"transfer", channel};
    for (size_t i = 0; i + 1 < pairs.size(); i += 2)
      if (pairs[i + std::same_as<Op, RecvOp>] == process.id)
        return Mailbox{"transfer", channel, pairs[i], pairs[i + 1]};
    return std::nullopt;
  };
}

Step planSend(SendOp op, Planner &) {
  return asProcess([find = findMailbox(op)](Call &call, Process &process) {
    if (std::optional<Mailbox> mailbox = find(process))
      process.grid.send(*mailbox, Tensors(call.operands.drop_back()));
    call.results[0] = Tensor::token();
  });
}

Step planRecv(RecvOp op, Planner &planner) {
  Tensors zeros;
  for (Value result : op.getResults().drop_back()) {
    auto type = dyn_cast<ShapedType>(result.getType());
    zeros.push_back(type ? Tensor::scalar(planner.typeOf(result), 0).broadcast(type.getShape())
                         : Tensor::token());
  }
  return asProcess([find = findMailbox(op), zeros](Call &call, Process &process) {
    std::optional<Mailbox> mailbox = find(process);
    deliver(call, mailbox ? process.grid.receive(*mailbox, process.id) : zeros);
  });
}

} // namespace

void registerProcesses(Registry &registry) {
  registry.add<interpreter::RunParallelOp>(Quantized::Stored, planRunParallel);
  registry.add<SendOp>(Quantized::Stored, planSend);
  registry.add<RecvOp>(Quantized::Stored, planRecv);
  registry.add<InfeedOp>(Quantized::Stored, [](InfeedOp, Planner &) {
    return asProcess([](Call &call, Process &process) {
      deliver(call, process.grid.receive(infeedMailbox, process.id));
    });
  });
  // No host listens, so what is fed out is dropped.
  registry.add<OutfeedOp>(Quantized::Stored, [](OutfeedOp, Planner &) -> Step {
    return [](Call &call) { call.results[0] = Tensor::token(); };
  });
  registry.add<ReplicaIdOp>(Quantized::Stored, [](ReplicaIdOp, Planner &) {
    return asProcess([](Call &call, Process &process) {
      call.results[0] = Tensor::scalar(ElementType::U32, process.replica());
    });
  });
  registry.add<PartitionIdOp>(Quantized::Stored, [](PartitionIdOp, Planner &) {
    return asProcess([](Call &call, Process &process) {
      call.results[0] = Tensor::scalar(ElementType::U32, process.partition());
    });
  });
  // The work is done at its start, and the future holds the result.
  registry.add<AsyncStartOp>(Quantized::Stored, [](AsyncStartOp op, Planner &planner) -> Step {
    return [body = planner.planRegion(op.getBody())](Call &call) {
      llvm::move(body.run(call, takeOperands(call)), call.results.begin());
    };
  });
  registry.add<AsyncDoneOp>(Quantized::Stored,
                            [](AsyncDoneOp, Planner &) -> Step { return forwardOperands; });
}

} // namespace hlokit
