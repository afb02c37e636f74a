#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace hlokit {

/// An op in a sequence, as far as it matters for finding layers.
struct Stage {
  /// Equal for ops that look the same.
  size_t look;
  /// For each operand, the position of the stage that makes it, or -1.
  llvm::SmallVector<int, 2> producers;
};

/// `count` runs of `length` stages from `start` on, which look the same, are wired the same inside,
/// and each feed the next.
struct Repeat {
  int start, length, count;

  int end() const { return start + length * count; }
};

/// The repeats among stages [begin, end) that hide the most. They are in order and do not overlap.
std::vector<Repeat> findRepeats(llvm::ArrayRef<Stage> stages, int begin, int end);

} // namespace hlokit
