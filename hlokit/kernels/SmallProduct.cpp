#include "hlokit/kernels/SmallProduct.h"

#include "hlokit/kernels/products/Problem.h"

namespace hlokit {

std::optional<SmallProduct> SmallProduct::of(int64_t m, int64_t n, int64_t k) {
  SmallProduct product;
  product.kernels = &products::plainTileKernels(ElementType::F32);
  product.longRow =
      m == 1 ? products::inPlaceTileKernels(ElementType::F32, ElementType::F32)->longRow : nullptr;
  product.columns = n;
  if (m > std::min<int64_t>(n, 32) || n % product.kernels->lanes || k > 256 || m * n * k <= 1024 ||
      std::max<int64_t>(m, 4) * n * k >= 2 * products::tiledGrain)
    return std::nullopt;
  for (int64_t row = 0; row < m; ++row) {
    product.lhsRows.push_back(row * k * sizeof(float));
    product.outRows.push_back(row * n * sizeof(float));
  }
  for (int64_t step = 0; step < k; ++step) {
    product.lhsSteps.push_back(step * sizeof(float));
    product.rhsSteps.push_back(step * n * sizeof(float));
  }
  return product;
}

void SmallProduct::run(const std::byte *lhs, const std::byte *rhs, std::byte *out) const {
  products::Tile tile = {};
  tile.lhs = lhs;
  tile.lhsSteps = lhsSteps;
  tile.rhsSteps = rhsSteps.data();
  for (int64_t column = 0, vectors = 0; column < columns; column += vectors * kernels->lanes) {
    int64_t left = (columns - column) / kernels->lanes;
    bool isLong = longRow && left >= products::rowVectors;
    vectors = isLong ? products::rowVectors : std::min(kernels->vectors, left);
    tile.rhs = rhs + column * sizeof(float);
    tile.out = out + column * sizeof(float);
    for (size_t row = 0, count = 0; row < lhsRows.size(); row += count) {
      count = products::rowsOfNextTile(lhsRows.size() - row);
      tile.lhsRows = ByteOffsets(lhsRows).slice(row, count);
      tile.outRows = ByteOffsets(outRows).slice(row, count);
      isLong ? longRow(tile) : kernels->byVectors[vectors - 1](tile);
    }
  }
}

} // namespace hlokit
