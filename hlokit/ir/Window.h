#pragma once

#include "hlokit/ir/Rules.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace mlir::stablehlo {

/// How a window slides along one dimension.
struct WindowDimension {
  int64_t stride = 1;
  int64_t padLow = 0;
  int64_t padHigh = 0;
  int64_t inputDilation = 1;
  int64_t windowDilation = 1;
};

/// An optional list of positive numbers, with the labels of the rules on its length and its values.
struct WindowList {
  StringRef name;
  std::optional<ArrayRef<int64_t>> values;
  Constraint length;
  Constraint positive;
};

struct WindowAttributes {
  WindowList strides;
  WindowList inputDilations;
  WindowList windowDilations;
  DenseIntElementsAttr padding;
  Constraint paddingShape;
};

/// Checks the attributes of a window over `rank` dimensions. Absent and empty ones take defaults.
FailureOr<SmallVector<WindowDimension>> readWindow(const Rules &rules, int64_t rank,
                                                   const WindowAttributes &attributes);

/// How many windows of `windowSize` fit. Fails under `constraint` if the arithmetic overflows.
FailureOr<Extent> countWindows(const Rules &rules, Constraint constraint, Extent input,
                               int64_t windowSize, const WindowDimension &window);

/// `size` with `low` and `high` elements added at its ends and `interior` between its elements;
/// nothing if that overflows.
std::optional<int64_t> paddedSize(int64_t size, int64_t low, int64_t high, int64_t interior);

} // namespace mlir::stablehlo
