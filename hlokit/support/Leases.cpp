#include "hlokit/support/Leases.h"

#include <csignal>
#include <fcntl.h>
#include <future>
#include <mutex>
#include <pthread.h>
#include <set>
#include <string>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace hlokit {

/// Linux announces a writer with a signal. It goes to one thread, which waits for it, so the host
/// needs no handler and none of its calls is interrupted.
class LeaseWatcher {
public:
  /// It is never destroyed, since its thread runs until the process ends.
  static LeaseWatcher &get() {
    static auto *watcher = new LeaseWatcher;
    return *watcher;
  }

  /// A new descriptor of `file` that holds a lease, or -1.
  int openLeased(int file) {
    if (!thread && !start())
      return -1;
    int own = open(("/proc/self/fd/" + std::to_string(file)).c_str(), O_RDONLY | O_CLOEXEC);
    if (own < 0 || (direct(own) && !fcntl(own, F_SETLEASE, F_RDLCK)))
      return own;
    close(own);
    return -1;
  }

  static void end(Lease &lease) {
    lease.beforeChange(lease.descriptor);
    lease.overrun = fcntl(lease.descriptor, F_SETLEASE, F_UNLCK) != 0;
    close(std::exchange(lease.descriptor, -1));
  }

  static void settle(Lease &lease) {
    if (lease.descriptor >= 0 && fcntl(lease.descriptor, F_GETLEASE) != F_RDLCK)
      end(lease);
  }

  std::mutex mutex;
  std::set<Lease *> leases;

private:
  /// A process ignores this one by default, should it ever go astray.
  static constexpr int kSignal = SIGURG;

  LeaseWatcher() {
    pthread_atfork([] { get().beforeFork(); }, [] { get().inParent(); }, [] { get().inChild(); });
  }

  bool direct(int file) const {
    f_owner_ex owner{F_OWNER_TID, thread};
    return !fcntl(file, F_SETSIG, kSignal) && !fcntl(file, F_SETOWN_EX, &owner);
  }

  bool start() {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    std::promise<pid_t> started;
    std::future<pid_t> id = started.get_future();
    try {
      std::thread([this, started = std::move(started)]() mutable {
        started.set_value(gettid());
        watch();
      }).detach();
      thread = id.get();
    } catch (const std::system_error &) {
      thread = 0;
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return thread;
  }

  [[noreturn]] void watch() {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, kSignal);
    for (;; sigwaitinfo(&wanted, nullptr)) {
      std::lock_guard lock(mutex);
      for (Lease *lease : leases)
        settle(*lease);
    }
  }

  /// The child's leases are taken here, so that its files are never without one.
  void beforeFork() {
    mutex.lock();
    for (Lease *lease : leases) {
      if (lease->descriptor < 0)
        continue;
      lease->inherited = openLeased(lease->descriptor);
      if (lease->inherited < 0)
        end(*lease);
    }
  }

  void inParent() {
    for (Lease *lease : leases)
      if (lease->descriptor >= 0)
        close(lease->inherited);
    mutex.unlock();
  }

  void inChild() {
    thread = 0;
    for (Lease *lease : leases) {
      if (lease->descriptor < 0)
        continue;
      close(std::exchange(lease->descriptor, lease->inherited));
      if (!(thread || start()) || !direct(lease->descriptor))
        end(*lease);
    }
    mutex.unlock();
  }

  pid_t thread = 0;
};

std::unique_ptr<Lease> Lease::take(int file, Reaction beforeChange) {
  // Each lease keeps a descriptor, and the host needs some too.
  if (rlimit limit; !getrlimit(RLIMIT_NOFILE, &limit) && rlim_t(file) > limit.rlim_cur / 2)
    return nullptr;
  LeaseWatcher &watcher = LeaseWatcher::get();
  std::lock_guard lock(watcher.mutex);
  int descriptor = watcher.openLeased(file);
  if (descriptor < 0)
    return nullptr;
  std::unique_ptr<Lease> lease(new Lease);
  lease->beforeChange = std::move(beforeChange);
  lease->descriptor = descriptor;
  watcher.leases.insert(lease.get());
  return lease;
}

Lease::~Lease() {
  LeaseWatcher &watcher = LeaseWatcher::get();
  std::lock_guard lock(watcher.mutex);
  watcher.leases.erase(this);
  if (descriptor >= 0)
    close(descriptor);
}

void Lease::settle() {
  std::lock_guard lock(LeaseWatcher::get().mutex);
  LeaseWatcher::settle(*this);
}

} // namespace hlokit
