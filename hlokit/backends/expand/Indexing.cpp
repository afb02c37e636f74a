#include "hlokit/backends/Layout.h"
#include "hlokit/backends/expand/Expansions.h"
#include "hlokit/rewrite/Expression.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::targets {
namespace {

/// With the index vectors along the last dimension, which is made if it is implicit.
Value withVectorsLast(TensorBuilder &builder, Value indices, int64_t vectorDimension) {
  int64_t rank = tensorType(indices).getRank();
  if (vectorDimension == rank)
    return reshaped(builder, indices, joined(shapeOf(indices), 1));
  SmallVector<int64_t> order = dimensionRange(0, rank);
  llvm::erase(order, vectorDimension);
  return transposed(builder, indices, joined(order, vectorDimension));
}

Value startsInRange(TensorBuilder &builder, Value starts, ArrayRef<int64_t> limits) {
  starts = clampedIndices(builder, starts, 0, limits);
  return llvm::all_of(limits, llvm::isInt<32>) ? builder.convert(starts, builder.getI32Type())
                                               : starts;
}

bool isPlainGather(Operation *op) {
  GatherDimensionNumbersAttr numbers = cast<GatherOp>(op).getDimensionNumbers();
  return numbers.getOperandBatchingDims().empty() && !numbers.getStartIndexMap().empty();
}

Replacements gatherInRange(TensorBuilder &builder, Operation *op) {
  auto gather = cast<GatherOp>(op);
  GatherDimensionNumbersAttr numbers = gather.getDimensionNumbers();
  auto limits = llvm::map_to_vector(numbers.getStartIndexMap(), [&](int64_t dimension) {
    return shapeOf(gather.getOperand())[dimension] - gather.getSliceSizes()[dimension];
  });
  Value indices = withVectorsLast(builder, gather.getStartIndices(), numbers.getIndexVectorDim());
  auto copy = cast<GatherOp>(
      copyWith(builder, op, {gather.getOperand(), startsInRange(builder, indices, limits)}));
  copy.setDimensionNumbersAttr(GatherDimensionNumbersAttr::get(
      op->getContext(), numbers.getOffsetDims(), numbers.getCollapsedSliceDims(), {}, {},
      numbers.getStartIndexMap(), tensorType(indices).getRank() - 1));
  return {copy};
}

Replacements sliceInRange(TensorBuilder &builder, Operation *op) {
  Value whole = op->getOperand(0),
        part = isa<DynamicSliceOp>(op) ? op->getResult(0) : op->getOperand(1);
  SmallVector<Value> operands(op->getOperands());
  for (auto [start, size, taken] :
       llvm::zip(MutableArrayRef(operands).take_back(shapeOf(whole).size()), shapeOf(whole),
                 shapeOf(part)))
    start = builder.convert(clampedIndices(builder, start, 0, size - taken), builder.getI32Type());
  return copyWith(builder, op, operands)->getResults();
}

bool isSliceAtComputedStart(Operation *op) {
  return isa<DynamicSliceOp, DynamicUpdateSliceOp>(op) &&
         llvm::all_of(shapeOf(op->getOperand(0)), llvm::isInt<32>);
}

bool isPlainScatter(Operation *op) {
  return cast<ScatterOp>(op).getScatterDimensionNumbers().getInputBatchingDims().empty();
}

Replacements scatterWithVectorsLast(TensorBuilder &builder, Operation *op) {
  auto scatter = cast<ScatterOp>(op);
  ScatterDimensionNumbersAttr numbers = scatter.getScatterDimensionNumbers();
  Value indices =
      withVectorsLast(builder, scatter.getScatterIndices(), numbers.getIndexVectorDim());
  if (!getElementTypeOrSelf(indices).isSignlessInteger(32))
    indices = builder.convert(indices, builder.getI64Type());
  SmallVector<Value> operands(op->getOperands());
  operands[op->getNumResults()] = indices;
  auto copy = cast<ScatterOp>(copyWith(builder, op, operands));
  copy.setScatterDimensionNumbersAttr(ScatterDimensionNumbersAttr::get(
      op->getContext(), numbers.getUpdateWindowDims(), numbers.getInsertedWindowDims(), {}, {},
      numbers.getScatterDimsToOperandDims(), tensorType(indices).getRank() - 1));
  return copy.getResults();
}

/// Whether each index names one position of the input, where a whole slice is combined in.
bool combinesWholeSlices(Operation *op) {
  auto scatter = cast<ScatterOp>(op);
  if (!isPlainScatter(op) || op->getNumResults() != 1 ||
      !neutralElement(scatter.getUpdateComputation()))
    return false;
  ScatterDimensionNumbersAttr numbers = scatter.getScatterDimensionNumbers();
  Value input = scatter.getInputs()[0], updates = scatter.getUpdates()[0];
  ArrayRef<int64_t> windows = numbers.getUpdateWindowDims();
  for (auto [dimension, size] : llvm::enumerate(shapeOf(input))) {
    int64_t window = llvm::is_contained(numbers.getInsertedWindowDims(), dimension)
                         ? 1
                         : shapeOf(updates)[windows.consume_front()];
    if (window != (llvm::is_contained(numbers.getScatterDimsToOperandDims(), dimension) ? 1 : size))
      return false;
  }
  return input.getType() == op->getResult(0).getType();
}

/// For n index vectors, whether each names each position of `sizes`, as `[n, sizes...]`.
Value positionsHit(TensorBuilder &builder, Value vectors, ArrayRef<int64_t> sizes) {
  int64_t count = shapeOf(vectors)[0];
  Sizes all(llvm::make_range(sizes.begin(), sizes.end()));
  all.insert(all.begin(), count);
  expr::ExprScope scope(builder, all);
  Expr hits(scope, scope.constant(builder.getBoolAttr(true)));
  for (int64_t i = 0; i < int64_t(sizes.size()); ++i) {
    // Whatever is out of range stays so.
    Value index = reshaped(builder, builder.slice(vectors, 1, i, 1), count);
    index = builder.convert(clampedIndices(builder, index, -1, sizes[i]), builder.getI32Type());
    hits = hits & (Expr(scope, builder.broadcast(index, all, 0)) ==
                   Expr(scope, builder.iota(builder.getI32Type(), all, i + 1)));
  }
  return hits.value;
}

/// Adding the rows u to x at the indices i becomes `x[m] + sum over n of (i[n] == m ? u[n] : 0)`.
Replacements scatterAsReduction(TensorBuilder &builder, Operation *op) {
  auto scatter = cast<ScatterOp>(op);
  ScatterDimensionNumbersAttr numbers = scatter.getScatterDimensionNumbers();
  Value input = scatter.getInputs()[0], updates = scatter.getUpdates()[0];
  ArrayRef<int64_t> indexed = numbers.getScatterDimsToOperandDims();
  SmallVector<int64_t> order = leadingWith(indexed, tensorType(input).getRank());
  auto shape = llvm::map_to_vector(order, [&](int64_t from) { return shapeOf(input)[from]; });

  SmallVector<int64_t> updateOrder =
      leadingWith(numbers.getUpdateWindowDims(), tensorType(updates).getRank());
  std::rotate(updateOrder.begin(), updateOrder.begin() + numbers.getUpdateWindowDims().size(),
              updateOrder.end());
  int64_t width = countAlong(updates, numbers.getUpdateWindowDims());
  int64_t count = tensorType(updates).getNumElements() / width, places = countAlong(input, indexed);
  Value rows = reshaped(builder, transposed(builder, updates, updateOrder), {count, width});
  Value vectors =
      withVectorsLast(builder, scatter.getScatterIndices(), numbers.getIndexVectorDim());
  vectors = reshaped(builder, vectors, {count, int64_t(indexed.size())});
  Value hits = positionsHit(builder, vectors, ArrayRef(shape).take_front(indexed.size()));

  Region &body = scatter.getUpdateComputation();
  Sizes sizes = {count, places, width};
  hits = builder.broadcast(reshaped(builder, hits, {count, places}), sizes, {0, 1});
  rows = builder.broadcast(rows, sizes, {0, 2});
  Value spread = builder.emit<SelectOp>(rows.getType(), hits, rows,
                                        builder.splat(neutralElement(body), sizes));
  auto reduce = builder.emit<ReduceOp>(ValueRange{spread},
                                       ValueRange{builder.splat(neutralElement(body), {})},
                                       builder.getDenseI64ArrayAttr(0));
  IRMapping copies;
  body.cloneInto(&reduce.getBody(), copies);
  Value total = undoLayout(builder, {.transpose = order},
                           reshaped(builder, reduce.getResult(0), shape), input.getType());
  Operation *combine = body.front().getTerminator()->getOperand(0).getDefiningOp();
  return copyWith(builder, combine, {input, total}, input.getType())->getResults();
}

constexpr NamedExpansion kIndexing[] = {
    {"clamped_indices", {"stablehlo.gather", isPlainGather, gatherInRange}},
    {"clamped_indices", {"", isSliceAtComputedStart, sliceInRange}},
    {"combining_scatter", {"stablehlo.scatter", combinesWholeSlices, scatterAsReduction}},
    {"scatter_vectors", {"stablehlo.scatter", isPlainScatter, scatterWithVectorsLast}},
};

} // namespace

ArrayRef<NamedExpansion> indexingExpansions() { return kIndexing; }

} // namespace hlokit::targets
