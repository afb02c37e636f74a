// A dot or a convolution names the role of each dimension, so it can absorb a transposition.

#include "hlokit/transforms/simplify/RuleSet.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

using DimensionList = SmallVector<int64_t>;

DimensionList renamed(ArrayRef<int64_t> dimensions, ArrayRef<int64_t> names) {
  return llvm::map_to_vector(dimensions, [&](int64_t d) { return names[d]; });
}

/// One operand of a dot, with its dimensions by role.
struct DotSide {
  DotSide(DotGeneralOp op, bool isRight) : value(op->getOperand(isRight)) {
    DotDimensionNumbersAttr numbers = op.getDotDimensionNumbers();
    batch.assign(isRight ? numbers.getRhsBatchingDimensions() : numbers.getLhsBatchingDimensions());
    summed.assign(isRight ? numbers.getRhsContractingDimensions()
                          : numbers.getLhsContractingDimensions());
    for (int64_t d : llvm::seq(tensorType(value).getRank()))
      if (!llvm::is_contained(batch, d) && !llvm::is_contained(summed, d))
        free.push_back(d);
  }

  /// Takes the operand of a transposition instead. The free dimensions may end up out of order.
  bool skipTransposition() {
    auto transpose = producer<TransposeOp>(value);
    if (!transpose)
      return false;
    value = transpose.getOperand();
    for (DimensionList *role : {&batch, &summed, &free})
      *role = renamed(*role, transpose.getPermutation());
    return true;
  }

  Value value;
  DimensionList batch, summed, free;
};

DotGeneralOp remakeDot(RuleBuilder &builder, DotGeneralOp op, const DotSide &left,
                       const DotSide &right) {
  auto dot = cast<DotGeneralOp>(builder.remake(op, {left.value, right.value}));
  dot.setDotDimensionNumbersAttr(DotDimensionNumbersAttr::get(
      op.getContext(), left.batch, right.batch, left.summed, right.summed));
  return dot;
}

Value dotOfTransposition(DotGeneralOp op, RuleBuilder &builder) {
  for (bool isRight : {false, true})
    if (op.isPlain() && producer<TransposeOp>(op->getOperand(isRight))) {
      DotSide sides[] = {{op, false}, {op, true}};
      if (sides[isRight].skipTransposition() && llvm::is_sorted(sides[isRight].free))
        return remakeDot(builder, op, sides[0], sides[1]);
    }
  return {};
}

/// The result's dimensions are the batch in any order, then the free ones of each side in theirs.
Value transpositionOfDot(TransposeOp op, RuleBuilder &builder) {
  auto dot = producer<DotGeneralOp>(op.getOperand());
  if (!dot || !dot.isPlain() || !dot->hasOneUse() || dot->getBlock() != op->getBlock())
    return {};
  DotSide left(dot, false), right(dot, true);
  int64_t batches = left.batch.size(), split = batches + left.free.size();
  ArrayRef<int64_t> order = op.getPermutation(), rest = order.drop_front(batches);
  DimensionList leftFree = dimensionRange(batches, split),
                rightFree = dimensionRange(split, order.size());
  bool swaps = !rest.empty() && rest.front() >= split && !leftFree.empty();
  if (swaps && dot.getAlgorithm())
    return {};
  for (auto [side, first] : {std::pair(&left, batches), std::pair(&right, split)}) {
    // Undoing a transposition of the operand may be what puts them in the wanted order.
    auto isOwn = [&](int64_t d) { return d >= first && d < first + int64_t(side->free.size()); };
    DimensionList wanted = llvm::to_vector(llvm::make_filter_range(rest, isOwn));
    auto isSorted = [&] {
      return llvm::is_sorted(
          llvm::map_range(wanted, [&](int64_t d) { return side->free[d - first]; }));
    };
    if (wanted.size() != side->free.size() ||
        !(isSorted() || (side->skipTransposition() && isSorted())))
      return {};
    (side == &left ? leftFree : rightFree) = wanted;
  }
  if (rest != ArrayRef(swaps ? joined(rightFree, leftFree) : joined(leftFree, rightFree)))
    return {};
  for (DotSide *side : {&left, &right})
    side->batch = renamed(order.take_front(batches), side->batch);
  DotGeneralOp made =
      swaps ? remakeDot(builder, dot, right, left) : remakeDot(builder, dot, left, right);
  if (ArrayAttr precisions = dot.getPrecisionConfigAttr(); precisions && swaps)
    made.setPrecisionConfigAttr(builder.getArrayAttr(llvm::to_vector(llvm::reverse(precisions))));
  made.getResult().setType(op.getType());
  return made;
}

/// Gives the dimensions of one tensor other numbers: the input is 0, the kernel 1, the result 2.
void renameDimensions(ConvolutionOp op, int tensor, ArrayRef<int64_t> names) {
  ConvDimensionNumbersAttr old = op.getDimensionNumbers();
  auto one = [&](int of, int64_t d) { return of == tensor ? names[d] : d; };
  auto all = [&](int of, ArrayRef<int64_t> list) {
    return of == tensor ? renamed(list, names) : DimensionList(list);
  };
  op.setDimensionNumbersAttr(ConvDimensionNumbersAttr::get(
      op.getContext(), one(0, old.getInputBatchDimension()), one(0, old.getInputFeatureDimension()),
      all(0, old.getInputSpatialDimensions()), one(1, old.getKernelInputFeatureDimension()),
      one(1, old.getKernelOutputFeatureDimension()), all(1, old.getKernelSpatialDimensions()),
      one(2, old.getOutputBatchDimension()), one(2, old.getOutputFeatureDimension()),
      all(2, old.getOutputSpatialDimensions())));
}

Value convolutionOfTransposition(ConvolutionOp op, RuleBuilder &builder) {
  for (int side : {0, 1})
    if (auto transpose = producer<TransposeOp>(op->getOperand(side))) {
      auto made = cast<ConvolutionOp>(builder.remake(op, op->getOperands()));
      made->setOperand(side, transpose.getOperand());
      renameDimensions(made, side, transpose.getPermutation());
      return made;
    }
  return {};
}

Value transpositionOfConvolution(TransposeOp op, RuleBuilder &builder) {
  auto convolution = producer<ConvolutionOp>(op.getOperand());
  if (!convolution || !convolution->hasOneUse() || convolution->getBlock() != op->getBlock())
    return {};
  DimensionList places(op.getPermutation().size());
  for (auto [place, dimension] : llvm::enumerate(op.getPermutation()))
    places[dimension] = place;
  auto made = cast<ConvolutionOp>(builder.remake(convolution, convolution->getOperands()));
  renameDimensions(made, 2, places);
  made.getResult().setType(op.getType());
  return made;
}

} // namespace

void addContractionRules(RuleSet &rules) {
  rules.add(dotOfTransposition);
  rules.add(transpositionOfDot);
  rules.add(convolutionOfTransposition);
  rules.add(transpositionOfConvolution);
}

} // namespace hlokit::simplify
