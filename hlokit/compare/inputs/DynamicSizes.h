#pragma once

#include "hlokit/ir/Extents.h"
#include "hlokit/kernels/View.h"

#include <functional>

namespace hlokit {

/// Chooses the sizes of a program's dynamic dimensions.
///
/// A type does not say which must be equal, even, or at least a window; assertions, guards and the
/// ops themselves do, in many ways. So it asks the interpreter. For x: ?x?x16 and mask: ?x?, all
/// sizes 7 run. No single size can change, but both first ones can, and then both second ones.
/// These are two groups, and each trial gives them sizes of their own.
class DynamicSizes {
public:
  using Shapes = std::vector<Dims>;

  DynamicSizes(std::vector<mlir::stablehlo::Extents> extents,
               std::function<bool(const Shapes &)> runs);

  /// The same for every dynamic dimension, within its bound.
  Shapes all(int64_t size) const;

  /// As near to `wanted(group, count of groups)` as the program allows.
  Shapes near(llvm::function_ref<int64_t(size_t, size_t)> wanted);

  bool empty() const { return dimensions.empty(); }

private:
  /// One for each dynamic dimension.
  using Choice = std::vector<int64_t>;
  using Group = llvm::SmallVector<size_t, 4>;

  Shapes shapesOf(const Choice &choice) const;
  bool accepts(const Choice &choice);
  bool findBase();
  void findGroups();

  std::vector<mlir::stablehlo::Extents> extents;
  std::function<bool(const Shapes &)> runs;
  /// An argument and its axis.
  std::vector<std::pair<size_t, size_t>> dimensions;
  std::map<Choice, bool> tried;
  /// Sizes that run, if there are any.
  Choice base;
  std::vector<Group> groups;
};

} // namespace hlokit
