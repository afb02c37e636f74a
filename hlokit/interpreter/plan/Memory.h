#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace hlokit {

/// Keeps the pages of large freed buffers for the next tensors, also from one run to the next,
/// since fresh pages cost more than most ops do. What it keeps and what is in use together stay
/// within one and a half times the most that was ever in use.
class BufferPool {
public:
  ~BufferPool();

  /// Null if the system has no more.
  void *take(int64_t bytes);
  void giveBack(void *buffer, int64_t bytes);

private:
  /// Cuts the smallest spare range that is large enough. Null if none is.
  void *takeSpare(int64_t bytes);
  void makeRoom(int64_t bytes);

  std::mutex mutex;
  /// Sizes by address. No two ranges touch.
  std::map<std::byte *, int64_t> spare;
  int64_t spareBytes = 0, usedBytes = 0, peakBytes = 0;
};

/// What the tensors of one run take.
struct Budget {
  /// A limit of 0 is what the process may have.
  Budget(int64_t limit, std::weak_ptr<BufferPool> pool);

  const int64_t limit;
  const std::weak_ptr<BufferPool> pool;
  std::atomic<int64_t> used = 0;
};

/// While it lives, what this thread allocates counts against `budget`.
class BudgetScope {
public:
  explicit BudgetScope(std::shared_ptr<Budget> budget);
  BudgetScope(const BudgetScope &) = delete;
  ~BudgetScope();

private:
  std::shared_ptr<Budget> outer;
};

/// Throws RunError.
std::shared_ptr<void> allocateBytes(int64_t bytes);

} // namespace hlokit
