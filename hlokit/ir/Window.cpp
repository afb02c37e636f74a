#include "hlokit/ir/Window.h"

#include "hlokit/ir/Constants.h"

namespace mlir::stablehlo {

FailureOr<SmallVector<WindowDimension>> readWindow(const Rules &rules, int64_t rank,
                                                   const WindowAttributes &attributes) {
  SmallVector<WindowDimension> window(rank);
  for (auto [list, field] :
       {std::pair{attributes.strides, &WindowDimension::stride},
        std::pair{attributes.inputDilations, &WindowDimension::inputDilation},
        std::pair{attributes.windowDilations, &WindowDimension::windowDilation}}) {
    if (!list.values || list.values->empty())
      continue;
    HLOKIT_TRY(rules.count(list.length, list.name, list.values->size(), rank));
    HLOKIT_TRY(rules.atLeast(list.positive, list.name, *list.values, 1));
    for (auto [dimension, value] : llvm::zip(window, *list.values))
      dimension.*field = value;
  }
  if (!attributes.padding)
    return window;
  ArrayRef<int64_t> shape = attributes.padding.getType().getShape();
  if (shape.size() != 2 || shape[1] != 2 || (shape[0] != rank && shape[0] != 0))
    return rules.broken(attributes.paddingShape, "padding must have shape [", rank,
                        ", 2], but has ", shape);
  SmallVector<int64_t> padding = integersOf(attributes.padding).value_or(SmallVector<int64_t>());
  for (size_t dim = 0; dim < padding.size() / 2; ++dim) {
    window[dim].padLow = padding[2 * dim];
    window[dim].padHigh = padding[2 * dim + 1];
  }
  return window;
}

std::optional<int64_t> paddedSize(int64_t size, int64_t low, int64_t high, int64_t interior) {
  int64_t total = 0;
  if (llvm::MulOverflow(size > 0 ? size - 1 : 0, interior, total) ||
      llvm::AddOverflow(total, size, total) || llvm::AddOverflow(total, low, total) ||
      llvm::AddOverflow(total, high, total) || total == kDynamic)
    return std::nullopt;
  return total;
}

FailureOr<Extent> countWindows(const Rules &rules, Constraint constraint, Extent input,
                               int64_t windowSize, const WindowDimension &window) {
  if (input.limit() == kDynamic || windowSize == kDynamic)
    return Extent();
  auto padded = paddedSize(input.limit(), window.padLow, window.padHigh, window.inputDilation - 1);
  auto span = paddedSize(windowSize, 0, 0, window.windowDilation - 1);
  if (!padded || !span || *padded == INT64_MAX)
    return rules.broken(constraint, "the padded and dilated size overflows for an input of size ",
                        input, " and a window of size ", windowSize);
  bool noneFits = *padded <= 0 || *span > *padded;
  return input.withLimit(noneFits ? 0 : (*padded - *span) / window.stride + 1);
}

} // namespace mlir::stablehlo
