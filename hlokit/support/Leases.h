#pragma once

#include <atomic>
#include <functional>
#include <memory>

namespace hlokit {

/// Makes Linux hold back whoever opens a file for writing or truncates it, in any process, until we
/// have reacted. See F_SETLEASE in fcntl(2). A child of `fork` gets a lease of its own.
class Lease {
public:
  /// Gets a descriptor of the file, on a thread of the leases' own.
  using Reaction = std::function<void(int)>;

  /// The reaction is called at most once, and never after the lease is destroyed. Null if the file
  /// is another user's or open for writing, or if its file system has no leases.
  static std::unique_ptr<Lease> take(int file, Reaction beforeChange);

  Lease(const Lease &) = delete;
  ~Lease();

  /// Reacts now if a writer is waiting, or waits for the reaction if it is under way.
  void settle();

  /// Whether Linux let a writer in before the reaction had ended. It does so after 45 seconds, as
  /// when this process was stopped. Ask after `settle`.
  bool wasOverrun() const { return overrun; }

private:
  friend class LeaseWatcher;
  Lease() = default;

  Reaction beforeChange;
  /// Negative once the lease has ended.
  int descriptor = -1;
  /// The child's, during a `fork`.
  int inherited = -1;
  std::atomic<bool> overrun = false;
};

} // namespace hlokit
