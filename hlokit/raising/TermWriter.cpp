#include "hlokit/raising/TermWriter.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// Cuts the dimensions of `index` into the longest runs that are also runs of a dimension of
/// `other`, or that it lacks.
Index commonRuns(const Axes &axes, const Index &index, const Index &other) {
  AxisList present = axes.leaves(other);
  auto staysTogether = [&](Axis slow, Axis fast) {
    if (!llvm::is_contained(present, slow) && !llvm::is_contained(present, fast))
      return true;
    return llvm::any_of(other, [&](const AxisList &dimension) {
      AxisList list = axes.leaves(dimension);
      Axis pair[] = {slow, fast};
      return std::search(list.begin(), list.end(), pair, pair + 2) != list.end();
    });
  };
  Index runs;
  for (const AxisList &dimension : index)
    for (auto [number, axis] : llvm::enumerate(axes.leaves(dimension))) {
      if (number == 0 || !staysTogether(runs.back().back(), axis))
        runs.emplace_back();
      runs.back().push_back(axis);
    }
  return runs;
}

} // namespace

Value TermWriter::emit(Term *term, const Index &index) {
  if (!done.contains(term)) {
    if (term->kind == Kind::Constant)
      return constant(term->type(), term->constant, index);
    SmallVector<Value> operands;
    for (auto [operand, operandIndex] : llvm::zip(term->operands, term->operandIndices))
      operands.push_back(emit(operand, operandIndex));
    Operation *copy = builder.clone(*term->op);
    copy->setOperands(operands);
    done[term] = {copy->getResult(0), term->index};
  }
  return arrange(done[term], index);
}

Value TermWriter::fetch(Term *term, const Index &index) {
  readSizesFrom(*term);
  for (const Placed &view : term->views)
    if (axes.same(view.index, index))
      return view.value;
  return term->kind == Kind::Constant ? constant(term->type(), term->constant, index)
                                      : arrange(*term, index);
}

RankedTensorType TermWriter::typeAt(Value like, const Index &index) const {
  return RankedTensorType::get(axes.shape(index), getElementTypeOrSelf(like));
}

Value TermWriter::shapeOperand(const Index &index) {
  auto one = RankedTensorType::get({1}, builder.getI32Type());
  auto sizeOf = [&](const AxisList &list) -> Value {
    if (!ShapedType::isDynamic(axes.size(list)))
      return make<ConstantOp>(DenseElementsAttr::get(one, int32_t(axes.size(list))));
    for (const Placed &source : sizeSources)
      for (auto [dimension, other] : llvm::enumerate(source.index))
        if (axes.same(list, other))
          return make<ReshapeOp>(one, make<GetDimensionSizeOp>(one.clone(ArrayRef<int64_t>()),
                                                               source.value, uint64_t(dimension)));
    llvm_unreachable("a match keeps each dynamic axis as a dimension of one of its operands");
  };
  SmallVector<Value> sizes = llvm::map_to_vector(index, sizeOf);
  return make<ConcatenateOp>(one.clone(ArrayRef<int64_t>(int64_t(index.size()))), sizes, 0);
}

Placed TermWriter::reshape(const Placed &source, const Index &index) {
  RankedTensorType type = typeAt(source.value, index);
  if (type == source.value.getType())
    return {source.value, index};
  if (type.hasStaticShape())
    return {make<ReshapeOp>(type, source.value), index};
  return {make<DynamicReshapeOp>(type, source.value, shapeOperand(index)), index};
}

Placed TermWriter::transpose(const Placed &source, const Index &index) {
  SmallVector<int64_t> permutation = *findDimensions(index, source.index);
  if (llvm::is_sorted(permutation))
    return {source.value, index};
  return {make<TransposeOp>(typeAt(source.value, index), source.value,
                            builder.getDenseI64ArrayAttr(permutation)),
          index};
}

Placed TermWriter::broadcast(const Placed &source, const Index &index,
                             ArrayRef<int64_t> dimensions) {
  RankedTensorType type = typeAt(source.value, index);
  DenseI64ArrayAttr mapping = builder.getDenseI64ArrayAttr(dimensions);
  if (type == source.value.getType())
    return {source.value, index};
  if (type.hasStaticShape())
    return {make<BroadcastInDimOp>(type, source.value, mapping), index};
  return {make<DynamicBroadcastInDimOp>(type, source.value, shapeOperand(index), mapping, nullptr,
                                        nullptr),
          index};
}

/// For each dimension of `from`, a different one of `to` that has the same axes.
std::optional<SmallVector<int64_t>> TermWriter::findDimensions(const Index &from,
                                                               const Index &to) const {
  SmallVector<int64_t> found;
  for (const AxisList &list : from) {
    auto dimensions = llvm::seq<int64_t>(to.size());
    auto match = llvm::find_if(dimensions, [&](int64_t dimension) {
      return axes.same(list, to[dimension]) && !llvm::is_contained(found, dimension);
    });
    if (match == dimensions.end())
      return std::nullopt;
    found.push_back(*match);
  }
  return found;
}

Value TermWriter::arrange(const Placed &source, const Index &index) {
  AxisList present = axes.leaves(source.index);
  if (axes.same(present, axes.leaves(index)))
    return reshape(source, index).value;
  if (source.index.size() == index.size() && axes.same(source.index, axes.narrow(index, present)))
    return broadcast(source, index, llvm::to_vector(llvm::seq<int64_t>(index.size()))).value;
  if (std::optional<SmallVector<int64_t>> dimensions = findDimensions(source.index, index)) {
    if (source.index.size() == index.size())
      return transpose(source, index).value;
    if (llvm::is_sorted(*dimensions))
      return broadcast(source, index, *dimensions).value;
  }

  Index spread = commonRuns(axes, index, source.index), ordered = spread;
  llvm::erase_if(ordered,
                 [&](const AxisList &run) { return !llvm::is_contained(present, run[0]); });
  Placed moved = transpose(reshape(source, commonRuns(axes, source.index, index)), ordered);
  return reshape(broadcast(moved, spread, *findDimensions(ordered, spread)), index).value;
}

Value TermWriter::half(const Placed &source, int64_t which) {
  SmallVector<int64_t> limits = axes.shape(source.index), shape = limits;
  SmallVector<int64_t> starts(shape.size(), 0), strides(shape.size(), 1);
  shape.back() /= 2;
  starts.back() = which * shape.back();
  limits.back() = starts.back() + shape.back();
  if (ShapedType::isStaticShape(shape))
    return make<SliceOp>(source.value, starts, limits, strides);

  auto numbers = [&](ArrayRef<int64_t> list) {
    return make<ConstantOp>(builder.getI32TensorAttr(llvm::to_vector_of<int32_t>(list)));
  };
  Index end = source.index;
  end.back() = axes.add(limits.back())[0];
  Value from = numbers(starts), to = shapeOperand(end), steps = numbers(strides);
  return make<RealDynamicSliceOp>(cast<RankedTensorType>(source.value.getType()).clone(shape),
                                  source.value, from, to, steps);
}

Value TermWriter::constant(Type elementType, double number, const Index &index) {
  Attribute element = isa<FloatType>(elementType) ? builder.getFloatAttr(elementType, number)
                                                  : Attribute(builder.getBoolAttr(number != 0));
  bool isStatic = ShapedType::isStaticShape(axes.shape(index));
  Index own = isStatic ? index : Index();
  auto type = RankedTensorType::get(axes.shape(own), elementType);
  return arrange({make<ConstantOp>(DenseElementsAttr::get(type, element)), own}, index);
}

Value TermWriter::convert(Value value, Type elementType) {
  auto type = cast<RankedTensorType>(value.getType());
  return type.getElementType() == elementType ? value
                                              : make<ConvertOp>(type.clone(elementType), value);
}

Value TermWriter::composite(const CompositeInfo &info, ArrayRef<Placed> operands, Body body) {
  auto values = llvm::map_to_vector(operands, [](const Placed &placed) { return placed.value; });
  auto fill = [&](OpBuilder &nested, ValueRange arguments) {
    TermWriter inside(nested, location, axes, outliner);
    SmallVector<Placed> placed;
    for (auto [argument, operand] : llvm::zip(arguments, operands))
      placed.push_back({argument, operand.index});
    inside.sizeSources = placed;
    return SmallVector<Value>{body(inside, placed)};
  };
  return outliner.create(builder, location, info, values, fill).getResult(0);
}

} // namespace hlokit::raising
