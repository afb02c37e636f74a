#include "hlokit/raising/Axes.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {

ArrayRef<int64_t> shapeOf(Value value) {
  return cast<RankedTensorType>(value.getType()).getShape();
}

SmallVector<int64_t> reducedSizes(const Factors &factors) {
  SmallVector<int64_t> sizes;
  for (const Factor &factor : factors.factors)
    if (factor.role == Factor::Reduced)
      sizes.push_back(factor.size);
  return sizes;
}

Index Axes::add(ArrayRef<int64_t> shape) {
  Index index(shape.size());
  for (auto [size, list] : llvm::zip(shape, index))
    if (size != 1) {
      list.push_back(entries.size());
      entries.push_back({size});
    }
  return index;
}

void Axes::appendLeaves(Axis axis, AxisList &list) const {
  if (entries[axis].slow < 0)
    return list.push_back(axis);
  appendLeaves(entries[axis].slow, list);
  appendLeaves(entries[axis].slow + 1, list);
}

AxisList Axes::leaves(ArrayRef<Axis> list) const {
  AxisList result;
  for (Axis axis : list)
    appendLeaves(axis, result);
  return result;
}

AxisList Axes::leaves(const Index &index) const {
  AxisList result;
  for (const AxisList &list : index)
    for (Axis axis : list)
      appendLeaves(axis, result);
  return result;
}

int64_t Axes::size(ArrayRef<Axis> list) const {
  int64_t product = 1;
  for (Axis axis : list)
    if (ShapedType::isDynamic(entries[axis].size) ||
        llvm::MulOverflow(product, entries[axis].size, product))
      return ShapedType::kDynamic;
  return product;
}

SmallVector<int64_t> Axes::shape(const Index &index) const {
  SmallVector<int64_t> sizes;
  for (const AxisList &list : index)
    sizes.push_back(size(list));
  return sizes;
}

bool Axes::same(const Index &a, const Index &b) const {
  return llvm::equal(a, b, [&](const AxisList &x, const AxisList &y) { return same(x, y); });
}

AxisList Axes::within(ArrayRef<Axis> list, ArrayRef<Axis> others) const {
  return without(list, without(list, others));
}

AxisList Axes::without(ArrayRef<Axis> list, ArrayRef<Axis> others) const {
  AxisList result = leaves(list), dropped = leaves(others);
  llvm::erase_if(result, [&](Axis axis) { return llvm::is_contained(dropped, axis); });
  return result;
}

Index Axes::narrow(Index index, ArrayRef<Axis> list) const {
  for (AxisList &dimension : index)
    if (within(dimension, list).empty())
      dimension.clear();
  return index;
}

std::optional<SmallVector<int64_t>> Axes::dimensionsOf(const Index &index,
                                                       ArrayRef<Axis> list) const {
  Index narrowed = narrow(index, list);
  if (!covers(narrowed, list) || !without(leaves(narrowed), list).empty())
    return std::nullopt;
  SmallVector<int64_t> dimensions;
  for (auto [number, dimension] : llvm::enumerate(narrowed))
    if (!dimension.empty())
      dimensions.push_back(number);
  return dimensions;
}

std::optional<Index> Axes::regroup(ArrayRef<Axis> list, ArrayRef<int64_t> shape) {
  AxisList left = leaves(list);
  std::reverse(left.begin(), left.end());
  Index index(shape.size());
  for (auto [wanted, dimension] : llvm::zip(shape, index))
    for (int64_t missing = wanted; missing != 1;) {
      if (left.empty())
        return std::nullopt;
      Axis axis = left.pop_back_val();
      int64_t size = entries[axis].size;
      if (size != missing && (size <= 0 || missing <= 0))
        return std::nullopt;
      if (size == missing || missing % size == 0) {
        dimension.push_back(axis);
        missing = size == missing ? 1 : missing / size;
      } else if (size % missing == 0) {
        Axis slow = entries[axis].slow = entries.size();
        entries.append({{missing}, {size / missing}});
        left.append({slow + 1, slow});
      } else {
        return std::nullopt;
      }
    }
  return left.empty() ? std::optional(std::move(index)) : std::nullopt;
}

/// Deals the axes of one dimension out to the factors that make it up.
bool Axes::deal(ArrayRef<Axis> list, ArrayRef<unsigned> among, const Factors &factors,
                MutableArrayRef<AxisList> ofFactors) {
  if (among.size() == 1) {
    ofFactors[among[0]].assign(list);
    return true;
  }
  auto sizes =
      llvm::map_to_vector(among, [&](unsigned each) { return factors.factors[each].size; });
  std::optional<Index> parts = regroup(list, sizes);
  if (parts)
    for (auto [factor, part] : llvm::zip(among, *parts))
      ofFactors[factor] = part;
  return parts.has_value();
}

std::optional<SmallVector<Index, 2>>
Axes::operandIndices(const Factors &factors, const Index &result, ArrayRef<Axis> reduced) {
  SmallVector<AxisList, 8> ofFactors(factors.factors.size());
  Factors::OfDimension reducedFactors;
  for (auto [number, factor] : llvm::enumerate(factors.factors))
    if (factor.role == Factor::Reduced)
      reducedFactors.push_back(number);
  if (!reducedFactors.empty() && !deal(reduced, reducedFactors, factors, ofFactors))
    return std::nullopt;
  for (auto [list, among] : llvm::zip_equal(result, factors.results[0]))
    if (!(list.empty() && among.empty()) && !deal(list, among, factors, ofFactors))
      return std::nullopt;

  SmallVector<Index, 2> indices;
  for (const Factors::OfTensor &operand : factors.operands)
    for (auto [list, among] : llvm::zip(indices.emplace_back(operand.size()), operand))
      for (unsigned factor : among)
        list.append(ofFactors[factor]);
  return indices;
}

std::optional<Placed> Axes::stepBack(const Placed &result) {
  Operation *op = result.value.getDefiningOp();
  std::optional<Factors> factors = isLayout(op) ? factorsOf(op) : std::nullopt;
  if (!factors)
    return std::nullopt;
  Value operand = op->getOperand(0);
  // 6x4 and 4x6 have little in common, but axes that are split already may fit both.
  if (isa<ReshapeOp, DynamicReshapeOp>(op)) {
    std::optional<Index> index = regroup(leaves(result.index), shapeOf(operand));
    return index ? std::optional(Placed{operand, std::move(*index)}) : std::nullopt;
  }
  std::optional<SmallVector<Index, 2>> indices = operandIndices(*factors, result.index);
  return indices ? std::optional(Placed{operand, std::move(indices->front())}) : std::nullopt;
}

std::optional<Placed> Axes::stepForward(const Placed &operand) {
  Operation *op = operand.value.hasOneUse() ? *operand.value.user_begin() : nullptr;
  std::optional<Factors> factors =
      isa_and_present<TransposeOp, ReshapeOp>(op) ? factorsOf(op) : std::nullopt;
  if (!factors)
    return std::nullopt;
  std::optional<Index> index;
  if (isa<ReshapeOp>(op)) {
    index = regroup(leaves(operand.index), shapeOf(op->getResult(0)));
  } else {
    std::swap(factors->operands[0], factors->results[0]);
    if (std::optional<SmallVector<Index, 2>> indices = operandIndices(*factors, operand.index))
      index = indices->front();
  }
  if (!index || op->getResult(0).getType() != tensorType(operand.value).clone(shape(*index)))
    return std::nullopt;
  return Placed{op->getResult(0), std::move(*index)};
}

} // namespace hlokit::raising
