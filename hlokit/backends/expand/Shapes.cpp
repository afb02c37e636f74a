#include "hlokit/backends/Layout.h"
#include "hlokit/backends/expand/Expansions.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

/// Kernels are commonly written for up to this many dimensions.
constexpr int64_t kHighestRank = 5;

bool hasHighRank(Operation *op) {
  return llvm::any_of(op->getOperands(),
                      [](Value operand) { return tensorType(operand).getRank() > kHighestRank; });
}

/// One side of a dot as `[batch, free, contracted]`.
Value asMatrices(TensorBuilder &builder, Value side, ArrayRef<int64_t> batch,
                 ArrayRef<int64_t> contracted) {
  SmallVector<int64_t> order = leadingWith(joined(batch, contracted), tensorType(side).getRank());
  ArrayRef<int64_t> free = ArrayRef(order).drop_front(batch.size() + contracted.size());
  return reshaped(builder, transposed(builder, side, joined(joined(batch, free), contracted)),
                  {countAlong(side, batch), countAlong(side, free), countAlong(side, contracted)});
}

std::pair<Value, Value> matricesOf(TensorBuilder &builder, DotGeneralOp dot) {
  DotDimensionNumbersAttr numbers = dot.getDotDimensionNumbers();
  Type element = dot.getType().getElementType();
  return {asMatrices(builder, builder.convert(dot.getLhs(), element),
                     numbers.getLhsBatchingDimensions(), numbers.getLhsContractingDimensions()),
          asMatrices(builder, builder.convert(dot.getRhs(), element),
                     numbers.getRhsBatchingDimensions(), numbers.getRhsContractingDimensions())};
}

Replacements dotOfMatrices(TensorBuilder &builder, Operation *op) {
  auto [a, b] = matricesOf(builder, cast<DotGeneralOp>(op));
  Type type = tensorType(a).clone({shapeOf(a)[0], shapeOf(a)[1], shapeOf(b)[1]});
  auto copy = cast<DotGeneralOp>(copyWith(builder, op, {a, b}, type));
  copy.setDotDimensionNumbersAttr(DotDimensionNumbersAttr::get(op->getContext(), 0, 0, 2, 2));
  return {reshaped(builder, copy, shapeOf(op->getResult(0)))};
}

Replacements dotAsSum(TensorBuilder &builder, Operation *op) {
  auto [a, b] = matricesOf(builder, cast<DotGeneralOp>(op));
  Sizes sizes = {shapeOf(a)[0], shapeOf(a)[1], shapeOf(b)[1], shapeOf(a)[2]};
  Value left = builder.broadcast(a, sizes, {0, 1, 3});
  Value products =
      builder.emit<MulOp>(left.getType(), left, builder.broadcast(b, sizes, {0, 2, 3}));
  return {reshaped(builder, builder.sum(products, 3), shapeOf(op->getResult(0)))};
}

/// Whether a side is `[1, n, 1, k]`, as in decoding one token, in a dot with no batch.
bool hasWrappedRows(Operation *op) {
  auto isWrapped = [](Value side) {
    return shapeOf(side).size() == 4 && shapeOf(side)[0] == 1 && shapeOf(side)[2] == 1;
  };
  return op->getNumOperands() == 2 && llvm::any_of(op->getOperands(), isWrapped) &&
         cast<DotGeneralOp>(op).getDotDimensionNumbers().getLhsBatchingDimensions().empty();
}

bool isIntegerDot(Operation *op) {
  return op->getNumOperands() == 2 &&
         isTensorOf(op->getResult(0).getType(), Elements::Integer | Elements::Bool);
}

/// Pads one dimension at a time, with those before it merged, and those after it.
Replacements padInThreeDimensions(TensorBuilder &builder, Operation *op) {
  auto pad = cast<PadOp>(op);
  Value value = pad.getOperand();
  SmallVector<int64_t> shape(shapeOf(value));
  for (auto [dimension, low, high, interior] : llvm::enumerate(
           pad.getEdgePaddingLow(), pad.getEdgePaddingHigh(), pad.getInteriorPadding())) {
    if (low == 0 && high == 0 && interior == 0)
      continue;
    int64_t before = ShapedType::getNumElements(ArrayRef(shape).take_front(dimension));
    int64_t after = ShapedType::getNumElements(ArrayRef(shape).drop_front(dimension + 1));
    value = reshaped(builder, value, {before, shape[dimension], after});
    shape[dimension] = pad.getType().getDimSize(dimension);
    auto middle = [](int64_t amount) { return SmallVector<int64_t>{0, amount, 0}; };
    value = builder.emit<PadOp>(tensorType(value).clone({before, shape[dimension], after}), value,
                                pad.getPaddingValue(), middle(low), middle(high), middle(interior));
  }
  return {reshaped(builder, value, shape)};
}

bool permutesToo(Operation *op) {
  return !llvm::is_sorted(cast<BroadcastInDimOp>(op).getBroadcastDimensions());
}

Replacements transposeThenBroadcast(TensorBuilder &builder, Operation *op) {
  ArrayRef<int64_t> places = cast<BroadcastInDimOp>(op).getBroadcastDimensions();
  SmallVector<int64_t> order = dimensionRange(0, int64_t(places.size())), sorted(places);
  llvm::sort(order, [&](int64_t a, int64_t b) { return places[a] < places[b]; });
  llvm::sort(sorted);
  return {builder.broadcast(transposed(builder, op->getOperand(0), order),
                            builder.sizesOf(op->getResult(0)), sorted)};
}

constexpr NamedExpansion kShapes[] = {
    {"permuting_broadcast", {"stablehlo.broadcast_in_dim", permutesToo, transposeThenBroadcast}},
    {"vector_dot", {"stablehlo.dot_general", hasWrappedRows, dotOfMatrices}},
    {"integer_dot", {"stablehlo.dot_general", isIntegerDot, dotAsSum}},
    {"high_rank",
     {"stablehlo.dot_general",
      [](Operation *op) { return op->getNumOperands() == 2 && hasHighRank(op); }, dotOfMatrices}},
    {"high_rank", {"stablehlo.pad", hasHighRank, padInThreeDimensions}},
};

} // namespace

ArrayRef<NamedExpansion> shapeExpansions() { return kShapes; }

} // namespace hlokit::targets
