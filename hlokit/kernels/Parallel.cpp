#include "hlokit/kernels/Parallel.h"

#include "llvm/Support/Threading.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <thread>

namespace hlokit {
namespace {

struct Job {
  llvm::function_ref<void(int64_t, int64_t)> work;
  int64_t count;
  int64_t leastChunk;
  std::atomic<int64_t> next = 0;
  std::atomic<bool> hasFailed = false;
  std::exception_ptr failure = nullptr;

  /// Chunks shrink with what is left, so that threads work in long runs and still end together.
  void takeChunks() {
    try {
      for (int64_t begin = next; begin < count;) {
        int64_t chunk = std::max(leastChunk, (count - begin) / (2 * threadCount()));
        if (int64_t end = std::min(count, begin + chunk); next.compare_exchange_weak(begin, end)) {
          work(begin, end);
          begin = next;
        }
      }
    } catch (...) {
      next = count;
      if (!hasFailed.exchange(true))
        failure = std::current_exception();
    }
  }
};

/// Watches for a few microseconds before it lets other threads run, which takes about as long.
template <typename Condition>
void waitBriefly(Condition isOver) {
  for (int i = 0; i < 256; ++i) {
    if (isOver())
      return;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  std::this_thread::yield();
}

/// Most loops take microseconds, less than it takes to wake a thread, so workers stay awake for a
/// while after each. The caller never waits for a worker that has not joined in, which keeps it
/// fast on a busy machine and correct in a forked child, where there are none.
class Pool {
public:
  Pool() {
    try {
      for (int i = 1; i < threadCount(); ++i)
        std::thread([this] { serve(); }).detach();
    } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): fewer workers will do.
    }
  }

  bool tryRun(Job &job) {
    // Reading first keeps the loops within a job from fighting over the cache line.
    if (isBusy || isBusy.exchange(true))
      return false;
    current = &job;
    ++generation;
    generation.notify_all();
    job.takeChunks();
    current = nullptr;
    while (helpers)
      waitBriefly([&] { return helpers == 0; });
    isBusy = false;
    return true;
  }

private:
  void serve() {
    using Clock = std::chrono::steady_clock;
    for (int seen = 0;;) {
      auto bedtime = Clock::now() + std::chrono::microseconds(200);
      while (generation == seen && Clock::now() < bedtime)
        waitBriefly([&] { return generation != seen; });
      generation.wait(seen);
      seen = generation;
      ++helpers;
      if (Job *job = current)
        job->takeChunks();
      --helpers;
    }
  }

  alignas(64) std::atomic<bool> isBusy = false;
  alignas(64) std::atomic<Job *> current = nullptr;
  std::atomic<int> generation = 0;
  std::atomic<int> helpers = 0;
};

} // namespace

int threadCount() {
  static const int count = [] {
    const char *variable = std::getenv("HLOKIT_THREADS");
    long requested = variable ? std::strtol(variable, nullptr, 10) : 0;
    return requested > 0 ? int(std::min(requested, 1024L))
                         : int(llvm::hardware_concurrency().compute_thread_count());
  }();
  return count;
}

void parallelFor(int64_t count, int64_t grain, llvm::function_ref<void(int64_t, int64_t)> work) {
  if (count <= 0)
    return;
  if (count <= std::max<int64_t>(grain, 1) || threadCount() == 1)
    return work(0, count);
  // Never destroyed, since its threads outlive `main`.
  static Pool &pool = *new Pool;
  constexpr int mostChunksPerThread = 32;
  Job job{work, count, std::max(grain, (count - 1) / (threadCount() * mostChunksPerThread) + 1)};
  if (!pool.tryRun(job))
    return work(0, count);
  if (job.failure)
    std::rethrow_exception(job.failure);
}

} // namespace hlokit
