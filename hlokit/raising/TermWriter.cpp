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

void TermWriter::bind(Term *term, const Placed &placed) {
  Placed &bound = done[term] = placed;
  if (!draft.isRestated(term->value) && isa<OpResult>(placed.value) &&
      placed.value.getType() == term->value.getType() && axes.same(placed.index, term->index))
    bound.value = draft.restate(builder, term->value, placed.value);
}

Value TermWriter::emit(Term *term, const Index &index) {
  if (!done.contains(term)) {
    if (term->kind == Kind::Constant) {
      Value copy = term->op && axes.covers(index, axes.leaves(term->index))
                       ? draft.copyIfAnythingIsSaid(builder, term->value)
                       : nullptr;
      return copy ? arrange({copy, term->index}, index)
                  : constant(term->type(), term->constant, index);
    }
    if (term->operands.empty())
      return draft.spoil(constant(term->type(), 0, index));
    SmallVector<Value> operands;
    for (unsigned number : llvm::seq(term->operands.size()))
      operands.push_back(emitOperand(term, number));
    Operation *copy = builder.clone(*term->op);
    copy->setOperands(operands);
    done[term] = {draft.restateOfCopy(builder, term->value, copy->getResult(0)), term->index};
  }
  return arrange(done[term], index);
}

/// Passes through those of the program's layouts of the operand of which something is said.
Value TermWriter::emitOperand(Term *term, unsigned number) {
  Term *operand = term->operands[number];
  const Index &index = term->operandIndices[number];
  if (!draft.hasStatements() || operand->kind == Kind::Constant)
    return emit(operand, index);

  SmallVector<Placed> views;
  std::optional<Placed> view = Placed{term->op->getOperand(number), index};
  if (!llvm::equal(shapeOf(view->value), axes.shape(index)))
    view.reset();
  for (; view && view->value != operand->value; view = axes.stepBack(*view))
    if (draft.isToRestate(view->value))
      views.push_back(*view);
  if (!view || views.empty())
    return emit(operand, index);
  if (!done.contains(operand))
    emit(operand, operand->index);
  Placed at = done[operand];
  for (const Placed &each : llvm::reverse(views))
    if (axes.covers(each.index, axes.leaves(at.index)))
      at = {draft.restate(builder, each.value, arrange(at, each.index)), each.index};
  return arrange(at, index);
}

Value TermWriter::fetch(Term *term, const Index &index) {
  readSizesFrom(*term);
  for (auto [number, view] : llvm::enumerate(term->views))
    if (axes.same(view.index, index)) {
      for (const Placed &kept : llvm::drop_begin(term->views, number))
        draft.keep(kept.value);
      return view.value;
    }
  return term->kind == Kind::Constant ? constant(term->type(), term->constant, index)
                                      : arrange(*term, index);
}

Size TermWriter::sizeOf(const AxisList &list) {
  if (int64_t size = axes.size(list); !ShapedType::isDynamic(size))
    return size;
  for (auto &[known, size] : dynamicSizes)
    if (axes.same(known, list))
      return size;
  for (const Placed &source : sizeSources)
    for (auto [dimension, other] : llvm::enumerate(source.index))
      if (axes.same(list, other)) {
        Size size(Extent(), make<GetDimensionSizeOp>(source.value, dimension));
        return dynamicSizes.emplace_back(list, size).second;
      }
  AxisList parts = axes.leaves(list);
  Value size;
  if (parts.size() > 1)
    size = make<MulOp>(count({parts[0]}), count(AxisList(llvm::drop_begin(parts))));
  else if (Value given = isInside ? nullptr : axes.givenSizeOf(parts[0]))
    size = convert(builder.reshape(given, {}), builder.getI32Type());
  else
    return {Extent(), draft.spoil(builder.scalar(1))};
  return dynamicSizes.emplace_back(list, Size(Extent(), size)).second;
}

Sizes TermWriter::sizesAt(const Index &index) {
  return llvm::map_to_vector<6>(index, [&](const AxisList &list) { return sizeOf(list); });
}

Placed TermWriter::reshape(const Placed &source, const Index &index) {
  // Two dynamic dimensions may share out the same axes in another way.
  ArrayRef<int64_t> shape = shapeOf(source.value);
  if (llvm::equal(shape, axes.shape(index)) &&
      (llvm::count_if(shape, ShapedType::isDynamic) < 2 || axes.same(source.index, index)))
    return {source.value, index};
  return {builder.reshape(source.value, sizesAt(index)), index};
}

Placed TermWriter::transpose(const Placed &source, const Index &index) {
  std::optional<SmallVector<int64_t>> permutation = findDimensions(index, source.index);
  if (!permutation)
    return {draft.spoil(constant(getElementTypeOrSelf(source.value), 0, index)), index};
  if (llvm::is_sorted(*permutation))
    return {source.value, index};
  return {make<TransposeOp>(tensorType(source.value).clone(axes.shape(index)), source.value,
                            builder.getDenseI64ArrayAttr(*permutation)),
          index};
}

Placed TermWriter::broadcast(const Placed &source, const Index &index,
                             ArrayRef<int64_t> dimensions) {
  if (llvm::equal(shapeOf(source.value), axes.shape(index)))
    return {source.value, index};
  return {builder.broadcast(source.value, sizesAt(index), dimensions), index};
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
  if (!axes.covers(index, present))
    return draft.spoil(constant(getElementTypeOrSelf(source.value), 0, index));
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
  int64_t size = axes.size(source.index.back()) / 2;
  return builder.slice(source.value, source.index.size() - 1, which * size, size);
}

Value TermWriter::constant(Type elementType, double number, const Index &index) {
  if (auto complex = dyn_cast<ComplexType>(elementType))
    return convert(constant(complex.getElementType(), number, index), elementType);
  return builder.splat(elementOf(elementType, number), sizesAt(index));
}

Value TermWriter::convert(Value value, Type elementType) {
  return builder.convert(value, elementType);
}

Value TermWriter::composite(const CompositeInfo &info, ArrayRef<Placed> operands, Body body) {
  auto values = llvm::map_to_vector(operands, [](const Placed &placed) { return placed.value; });
  auto fill = [&](OpBuilder &nested, ValueRange arguments) {
    TermWriter inside(nested, builder.getLoc(), axes, draft);
    SmallVector<Placed, 4> placed;
    for (auto [argument, operand] : llvm::zip(arguments, operands))
      placed.push_back({argument, operand.index});
    inside.sizeSources = placed;
    inside.isInside = true;
    return SmallVector<Value>{body(inside, placed)};
  };
  return draft.composite(builder, builder.getLoc(), info, values, fill).getResult(0);
}

} // namespace hlokit::raising
