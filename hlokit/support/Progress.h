#pragma once

#include "llvm/ADT/Twine.h"

#include <chrono>

namespace hlokit {

/// One line on standard error, such as "Writing model.mlirbc: 1.2 of 4.0 GB". It appears only on a
/// terminal and once the work has taken a while, and is erased at the end.
class Progress {
public:
  explicit Progress(const llvm::Twine &task, uint64_t total = 0);
  Progress(const Progress &) = delete;
  ~Progress();

  void advance(uint64_t bytes);

  /// Advances the newest Progress of this thread, if there is one.
  static void report(uint64_t bytes);

  /// Shows the line now, for work that cannot say how far it is.
  void show();

  /// In bytes; zero if it is unknown.
  uint64_t total;

private:
  using Clock = std::chrono::steady_clock;

  std::string task;
  uint64_t done = 0;
  Clock::time_point due;
  bool isShown = false;
  Progress *outer;
};

} // namespace hlokit
