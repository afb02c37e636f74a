#include "hlokit/raising/Axes.h"

#include "hlokit/raising/Sizes.h"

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

/// Moves axes of this size together from one end of `left`, and splits the last if need be.
bool Axes::take(AxisList &left, int64_t size, bool isFromEnd, AxisList &dimension) {
  for (int64_t missing = size; missing != 1;) {
    if (left.empty())
      return false;
    Axis *next = isFromEnd ? &left.back() : &left.front(), taken = *next;
    int64_t own = entries[taken].size;
    if (own != missing && (own <= 0 || missing <= 0))
      return false;
    if (own == missing || missing % own == 0) {
      left.erase(next);
      missing = own == missing ? 1 : missing / own;
    } else if (own % missing == 0) {
      Axis slow = entries[taken].slow = entries.size();
      entries.append(
          {{isFromEnd ? own / missing : missing}, {isFromEnd ? missing : own / missing}});
      taken = slow + isFromEnd;
      *next = slow + !isFromEnd;
      missing = 1;
    } else {
      return false;
    }
    dimension.insert(isFromEnd ? dimension.begin() : dimension.end(), taken);
  }
  return true;
}

std::optional<Index> Axes::regroup(ArrayRef<Axis> list, ArrayRef<int64_t> shape) {
  AxisList left = leaves(list);
  Index index(shape.size());
  // The only dynamic dimension has whatever the others leave.
  size_t rest = shape.size();
  if (followsDynamicReshapes && llvm::count_if(shape, ShapedType::isDynamic) == 1)
    rest = llvm::find_if(shape, ShapedType::isDynamic) - shape.begin();
  for (size_t dimension = 0; dimension < rest; ++dimension)
    if (!take(left, shape[dimension], false, index[dimension]))
      return std::nullopt;
  for (size_t dimension = shape.size(); dimension > rest + 1; --dimension)
    if (!take(left, shape[dimension - 1], true, index[dimension - 1]))
      return std::nullopt;
  if (rest < shape.size() && ShapedType::isDynamic(size(left)))
    index[rest] = std::exchange(left, {});
  else if (rest < shape.size())
    return std::nullopt;
  return left.empty() ? std::optional(std::move(index)) : std::nullopt;
}

/// Types do not tell ?x? from its sizes swapped. So each dynamic dimension of the operand but the
/// last must be shown to have the size of the next axis.
std::optional<Placed> Axes::beforeDynamicReshape(const Placed &result) {
  constexpr size_t mostTensors = 24;
  for (auto [dimension, list] : llvm::enumerate(result.index))
    if (list.size() == 1 && ShapedType::isDynamic(size(list)) && !givenSizeOf(list[0]))
      entries[list[0]].givenSize = givenSize(result.value, dimension);
  Placed operand{result.value.getDefiningOp()->getOperand(0), {}};
  AxisList left = leaves(result.index);
  ArrayRef<int64_t> shape = shapeOf(operand.value);
  for (; llvm::count_if(shape, ShapedType::isDynamic) > 1; shape = shape.drop_front()) {
    AxisList &list = operand.index.emplace_back();
    if (!take(left, shape[0], false, list))
      return std::nullopt;
    if (!ShapedType::isDynamic(shape[0]))
      continue;
    Value given = givenSizeOf(list[0]);
    if (!given ||
        !llvm::is_contained(fingerprintsOf(operand.value, operand.index.size() - 1, mostTensors),
                            fingerprintOf(given)))
      return std::nullopt;
  }
  std::optional<Index> rest = regroup(left, shape);
  if (!rest)
    return std::nullopt;
  operand.index.append(*rest);
  return operand;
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
  if (followsDynamicReshapes && isa_and_present<DynamicReshapeOp>(op))
    if (std::optional<Placed> operand = beforeDynamicReshape(result))
      return operand;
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
  bool isReshape = isa_and_present<ReshapeOp>(op) ||
                   (followsDynamicReshapes && isa_and_present<DynamicReshapeOp>(op));
  std::optional<Factors> factors =
      isReshape || isa_and_present<TransposeOp>(op) ? factorsOf(op) : std::nullopt;
  if (!factors)
    return std::nullopt;
  std::optional<Index> index;
  if (isReshape) {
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
