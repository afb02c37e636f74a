#pragma once

#include "hlokit/interpreter/plan/Step.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

namespace hlokit {

/// A queue of messages between processes, which are numbered replica by replica.
struct Mailbox {
  /// For a source or a target.
  static constexpr int64_t anyone = -1;

  /// Only ops of the same kind talk to each other.
  llvm::StringRef kind;
  int64_t channel = 0, source = anyone, target = anyone;

  bool operator<(const Mailbox &other) const {
    return std::tie(kind, channel, source, target) <
           std::tie(other.kind, other.channel, other.source, other.target);
  }
};

/// The processes of an `interpreter.run_parallel` or of a manual computation, each on a thread of
/// its own.
class ProcessGrid {
public:
  ProcessGrid(int64_t replicas, int64_t partitions) : replicas(replicas), partitions(partitions) {}

  /// Runs `work` as each process. If any throws, the others are stopped and the first exception is
  /// thrown again.
  void run(const Call &call, llvm::function_ref<void(Process &)> work);

  /// Never waits.
  void send(const Mailbox &mailbox, Tensors message);

  /// Waits for a message, and fails once no process is left that could send one.
  Tensors receive(const Mailbox &mailbox, int64_t process);

  const int64_t replicas, partitions;

private:
  void runProcess(Process process, llvm::function_ref<void(Process &)> work);
  void wakeAll();

  std::mutex mutex;
  std::condition_variable finished;
  /// One for each process, so that a message wakes only those that wait for it.
  std::vector<std::condition_variable> wakers{size_t(replicas * partitions)};
  /// Only those that hold a message.
  std::map<Mailbox, std::deque<Tensors>> messages;
  /// The processes that have found a mailbox empty, until it gets a message.
  std::multimap<Mailbox, int64_t> waiting;
  int64_t unfinished = replicas * partitions;
  std::exception_ptr failure;
};

struct Process {
  ProcessGrid &grid;
  int64_t id;
  /// Of devices that run one program, only the first shows its composites to an observer.
  bool isObserved = true;

  int64_t replica() const { return id / grid.partitions; }
  int64_t partition() const { return id % grid.partitions; }
};

/// A step that takes the process that runs it. Outside any grid, that is the only one of its own.
Step asProcess(std::function<void(Call &, Process &)> step);

} // namespace hlokit
