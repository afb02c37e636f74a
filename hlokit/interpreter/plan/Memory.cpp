#include "hlokit/interpreter/plan/Memory.h"

#include "hlokit/interpreter/Tensor.h"

#include <fstream>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace hlokit {
namespace {

/// From this size on, buffers are whole pages, which go back to the system when they are freed.
constexpr int64_t largeBytes = 1 << 16;

/// From this size on, they start on a cache line, so that no vector lies across two.
constexpr int64_t alignedBytes = 1 << 11, lineBytes = 64;

thread_local std::shared_ptr<Budget> currentBudget;

int64_t wholePages(int64_t bytes) {
  static const int64_t page = sysconf(_SC_PAGESIZE);
  return llvm::alignToPowerOf2(bytes, page);
}

void *mapPages(int64_t bytes) {
  void *data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED)
    return nullptr;
#ifdef MADV_HUGEPAGE
  if (bytes >= 1 << 21)
    madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

/// The system grants more than it has, and kills the process that uses it.
int64_t processLimit() {
  static const int64_t limit = [] {
    uint64_t bytes = uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    if (rlimit addressSpace; getrlimit(RLIMIT_AS, &addressSpace) == 0)
      bytes = std::min<uint64_t>(bytes, addressSpace.rlim_cur);
    if (uint64_t container; std::ifstream("/sys/fs/cgroup/memory.max") >> container)
      bytes = std::min(bytes, container);
    return bytes;
  }();
  return limit;
}

struct Allocation {
  ~Allocation() {
    if (budget)
      budget->used -= bytes;
    if (bytes < largeBytes)
      std::free(data);
    else if (auto pool = data && budget ? budget->pool.lock() : nullptr)
      pool->giveBack(data, bytes);
    else if (data)
      munmap(data, bytes);
  }

  std::shared_ptr<Budget> budget;
  int64_t bytes = 0;
  void *data = nullptr;
};

} // namespace

BufferPool::~BufferPool() {
  for (auto [data, bytes] : spare)
    munmap(data, bytes);
}

void *BufferPool::takeSpare(int64_t bytes) {
  auto best = spare.end();
  for (auto each = spare.begin(); each != spare.end(); ++each)
    if (each->second >= bytes && (best == spare.end() || each->second < best->second))
      best = each;
  if (best == spare.end())
    return nullptr;
  auto [data, available] = *best;
  spare.erase(best);
  if (available > bytes)
    spare.emplace(data + bytes, available - bytes);
  spareBytes -= bytes;
  return data;
}

void BufferPool::makeRoom(int64_t bytes) {
  int64_t needed = usedBytes + bytes, peak = std::max(peakBytes, needed);
  int64_t allowed = std::min(peak + peak / 2, processLimit() / 2);
  while (!spare.empty() && needed + spareBytes > allowed) {
    auto smallest = llvm::min_element(spare, llvm::less_second());
    munmap(smallest->first, smallest->second);
    spareBytes -= smallest->second;
    spare.erase(smallest);
  }
}

void *BufferPool::take(int64_t bytes) {
  bytes = wholePages(bytes);
  std::lock_guard lock(mutex);
  void *data = takeSpare(bytes);
  if (!data) {
    makeRoom(bytes);
    data = mapPages(bytes);
  }
  if (data)
    peakBytes = std::max(peakBytes, usedBytes += bytes);
  return data;
}

void BufferPool::giveBack(void *buffer, int64_t bytes) {
  bytes = wholePages(bytes);
  std::lock_guard lock(mutex);
  auto joinWithNext = [&](auto first) {
    auto next = std::next(first);
    if (next != spare.end() && first->first + first->second == next->first) {
      first->second += next->second;
      spare.erase(next);
    }
  };
  auto added = spare.emplace(static_cast<std::byte *>(buffer), bytes).first;
  joinWithNext(added);
  if (added != spare.begin())
    joinWithNext(std::prev(added));
  spareBytes += bytes;
  usedBytes -= bytes;
}

Budget::Budget(int64_t limit, std::weak_ptr<BufferPool> pool)
    : limit(limit > 0 ? std::min(limit, processLimit()) : processLimit()), pool(std::move(pool)) {}

BudgetScope::BudgetScope(std::shared_ptr<Budget> budget)
    : outer(std::exchange(currentBudget, std::move(budget))) {}

BudgetScope::~BudgetScope() { currentBudget = std::move(outer); }

std::shared_ptr<void> allocateBytes(int64_t bytes) {
  Budget *budget = currentBudget.get();
  int64_t limit = budget ? budget->limit : processLimit(), used = budget ? budget->used.load() : 0;
  if (bytes > limit - used)
    fail("needs " + llvm::Twine(bytes) + " bytes with " + llvm::Twine(used) +
         " in use, which exceeds the memory limit of " + llvm::Twine(limit) + " bytes");

  auto allocation = std::make_shared<Allocation>();
  allocation->budget = currentBudget;
  allocation->bytes = bytes;
  if (budget)
    budget->used += bytes;
  if (bytes < largeBytes)
    allocation->data = bytes < alignedBytes
                           ? std::malloc(std::max<int64_t>(bytes, 1))
                           : std::aligned_alloc(lineBytes, llvm::alignToPowerOf2(bytes, lineBytes));
  else if (auto pool = budget ? budget->pool.lock() : nullptr)
    allocation->data = pool->take(bytes);
  else
    allocation->data = mapPages(bytes);
  void *data = allocation->data;
  if (!data)
    fail("needs " + llvm::Twine(bytes) + " bytes, but the system is out of memory");
  return {std::move(allocation), data};
}

} // namespace hlokit
