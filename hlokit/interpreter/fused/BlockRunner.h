#pragma once

#include "hlokit/interpreter/plan/Plan.h"

namespace hlokit {

/// The step of a chain: runs a plan on each block of the operands, for that block of the results.
struct BlockRunner {
  /// A tensor's shape with a dimension of its own for each axis that it has.
  struct Cut {
    bool operator==(const Cut &) const = default;

    Dims shape = {};
    /// By axis; negative for one that it lacks.
    Dims dimensions;
  };

  struct Variant {
    Plan plan;
    /// Of its arguments, then its results.
    std::vector<Dims> shapes;
  };

  void run(Call &call) const;

  /// Of the axes, and of a whole block along them.
  Dims sizes, extents;
  /// The axes from the slowest to the fastest.
  llvm::SmallVector<int, 3> order;
  /// Of the operands, then the results.
  std::vector<Cut> cuts;
  std::vector<DeclaredType> resultTypes;
  /// Set if the last result lacks the axes, and is this reduction of those of the blocks.
  std::optional<Reducer> reducer;
  /// For whole blocks, and for the shorter ones at the end of an axis if there are any.
  std::vector<Variant> variants;
};

} // namespace hlokit
