#include "hlokit/raising/Axes.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// With several unknown sizes, only a reshape that adds or drops 1s is known to keep them apart.
bool keepsDynamicDimensions(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  auto withoutOnes = [](ArrayRef<int64_t> shape) {
    return llvm::filter_to_vector(shape, [](int64_t size) { return size != 1; });
  };
  return llvm::count_if(from, ShapedType::isDynamic) <= 1 ||
         (from.size() != to.size() && withoutOnes(from) == withoutOnes(to));
}

} // namespace

ArrayRef<int64_t> shapeOf(Value value) {
  return cast<RankedTensorType>(value.getType()).getShape();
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

std::optional<Placed> Axes::stepBack(const Placed &result) {
  Operation *op = result.value.getDefiningOp();
  if (!isLayout(op))
    return std::nullopt;
  Value operand = op->getOperand(0);
  auto type = dyn_cast<RankedTensorType>(operand.getType());
  if (!type || type.getEncoding())
    return std::nullopt;
  ArrayRef<int64_t> from = type.getShape(), to = shapeOf(result.value);

  if (isa<ReshapeOp, DynamicReshapeOp>(op)) {
    if (!keepsDynamicDimensions(from, to))
      return std::nullopt;
    std::optional<Index> index = regroup(leaves(result.index), from);
    return index ? std::optional(Placed{operand, std::move(*index)}) : std::nullopt;
  }

  SmallVector<int64_t> targets;
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    targets.resize(from.size());
    for (auto [target, source] : llvm::enumerate(transpose.getPermutation()))
      targets[source] = target;
  } else if (auto broadcast = dyn_cast<BroadcastInDimOp>(op)) {
    targets.assign(broadcast.getBroadcastDimensions());
  } else if (auto dynamic = dyn_cast<DynamicBroadcastInDimOp>(op)) {
    targets.assign(dynamic.getBroadcastDimensions());
    for (int64_t expanding : dynamic.getKnownExpandingDimensions().value_or(ArrayRef<int64_t>()))
      if (from[expanding] != 1)
        return std::nullopt;
  } else {
    llvm::append_range(targets, llvm::seq(to.size() - from.size(), to.size()));
  }
  Placed source{operand, Index(from.size())};
  for (auto [size, target, list] : llvm::zip(from, targets, source.index))
    if (size == to[target])
      list = result.index[target];
    else if (size != 1)
      return std::nullopt;
  return source;
}

std::optional<Placed> Axes::stepForward(const Placed &operand) {
  if (!operand.value.hasOneUse())
    return std::nullopt;
  Operation *op = *operand.value.user_begin();
  std::optional<Index> index;
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    index.emplace();
    for (int64_t source : transpose.getPermutation())
      index->push_back(operand.index[source]);
  } else if (isa<ReshapeOp>(op)) {
    index = regroup(leaves(operand.index), shapeOf(op->getResult(0)));
  }
  auto sourceType = cast<RankedTensorType>(operand.value.getType());
  if (!index || op->getResult(0).getType() != sourceType.clone(shape(*index)))
    return std::nullopt;
  return Placed{op->getResult(0), std::move(*index)};
}

} // namespace hlokit::raising
