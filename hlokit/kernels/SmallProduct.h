#pragma once

#include "hlokit/kernels/products/TileKernels.h"

namespace hlokit {

/// The product of dense f32 matrices [m, k] and [k, n], for which all is decided beforehand. In a
/// recurrent network, deciding would take longer than multiplying. It rounds as `contract` does.
class SmallProduct {
public:
  /// Nothing unless the product is small, and such that `contract` would use one round of tiles.
  static std::optional<SmallProduct> of(int64_t m, int64_t n, int64_t k);

  void run(const std::byte *lhs, const std::byte *rhs, std::byte *out) const;

private:
  const products::TileKernels *kernels = nullptr;
  products::TileKernel longRow = nullptr;
  int64_t columns = 0;
  std::vector<int64_t> lhsRows, outRows, lhsSteps, rhsSteps;
};

} // namespace hlokit
