#include "hlokit/raising/structural/Lookup.h"

#include "hlokit/raising/Axes.h"
#include "hlokit/rewrite/Builder.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {

SmallVector<int64_t> dimensionsApartFrom(int64_t rank, ArrayRef<int64_t> others) {
  SmallVector<int64_t> left = dimensionRange(0, rank);
  llvm::erase_if(left, [&](int64_t dimension) { return llvm::is_contained(others, dimension); });
  return left;
}

std::optional<Lookup> Lookup::read(const Facts &facts, EqualSizes &sizes, Operation *op) {
  auto fixed = dyn_cast<GatherOp>(op);
  auto dynamic = dyn_cast<DynamicGatherOp>(op);
  if (!fixed && !dynamic)
    return std::nullopt;
  Lookup found{op->getOperand(0), op->getOperand(1),
               fixed ? fixed.getDimensionNumbers() : dynamic.getDimensionNumbers()};
  if (!found.numbers.getOperandBatchingDims().empty())
    return std::nullopt;
  ArrayRef<int64_t> collapsed = found.numbers.getCollapsedSliceDims();
  ArrayRef<int64_t> offsets = found.numbers.getOffsetDims();
  for (auto [dimension, size] : llvm::enumerate(shapeOf(found.x))) {
    std::optional<ListEntry> entry;
    if (dynamic)
      entry.emplace(facts, dynamic.getSliceSizes(), dimension);
    found.slice.push_back(entry ? entry->number.value_or(kDynamic)
                                : fixed.getSliceSizes()[dimension]);
    if (llvm::is_contained(collapsed, int64_t(dimension)) ||
        !(entry ? sizes.areEqual(*entry, {found.x, int64_t(dimension)})
                : found.slice.back() == size))
      found.cut.push_back(dimension);
  }
  auto place = [](int64_t rank, ArrayRef<int64_t> dropped, ArrayRef<int64_t> targets) {
    SmallVector<int64_t> places(rank, kNoDimension);
    for (auto [from, to] : llvm::zip(dimensionsApartFrom(rank, dropped), targets))
      places[from] = to;
    return places;
  };
  found.placesOfX = place(rankOf(found.x), collapsed, offsets);
  found.placesOfIndices = place(rankOf(found.indices), found.numbers.getIndexVectorDim(),
                                dimensionsApartFrom(rankOf(op->getResult(0)), offsets));
  return found;
}

} // namespace hlokit::raising
