// Chains of broadcasts, transpositions and reshapes. Each such op puts the dimensions of its
// operand in places of its result, so two of them are one op that puts them in the final places:
//
//   reshape 2x7 -> 2x7x1                             [0, 1]
//   broadcast_in_dim 2x7x1 -> 4x2x7x8, [1, 2, 3]     [1, 2, nowhere]
//   = broadcast_in_dim 2x7 -> 4x2x7x8                [1, 2]

#include "hlokit/transforms/simplify/Layouts.h"

#include "hlokit/analysis/Factors.h"
#include "hlokit/transforms/Transposes.h"
#include "hlokit/transforms/simplify/Handover.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

bool isInOrder(const Places &places) {
  return llvm::is_sorted(llvm::make_filter_range(places, [](int64_t d) { return d != kNowhere; }));
}

/// The plainest op that puts the dimensions of `source` in these places of a value like `result`.
Value arrange(RuleBuilder &builder, Value source, Places places, Value result) {
  RankedTensorType type = tensorType(result);
  bool grows = elementCount(source) != elementCount(result);
  if (!grows && isInOrder(places))
    return source.getType() == type ? source : builder.emit<ReshapeOp>(type, source);
  if (int64_t(places.size()) > type.getRank())
    return {};

  BitVector taken(type.getRank());
  for (int64_t place : places)
    if (place != kNowhere)
      taken.set(place);
  int64_t next = 0;
  for (int64_t &place : places) {
    if (place == kNowhere) {
      place = taken.find_first_unset_in(next, taken.size());
      taken.set(place = place < 0 ? taken.find_first_unset() : place);
    }
    next = place + 1;
  }
  if (grows || int64_t(places.size()) != type.getRank())
    return builder.emit<BroadcastInDimOp>(type, source, builder.getDenseI64ArrayAttr(places));
  Places permutation(places.size());
  for (auto [dimension, place] : llvm::enumerate(places))
    permutation[place] = dimension;
  return builder.emit<TransposeOp>(type, source, permutation);
}

Value mergeLayouts(Operation *op, RuleBuilder &builder) {
  Value middle = op->getOperand(0), result = op->getResult(0);
  Operation *inner = middle.getDefiningOp();
  if (!isLayout(inner) || computesQuantized(inner))
    return {};
  std::optional<Places> places = placesOf(inner), outer = placesOf(op);
  if (!places || !outer)
    return {};
  bool onlyChangesRank = elementCount(middle) == elementCount(result) &&
                         keepsDimensions(shapeOf(middle), *outer) && isInOrder(*outer);
  if (!producer(middle) && !(onlyChangesRank && restatesAnnotations(op, inner)))
    return {};
  for (int64_t &place : *places)
    place = place == kNowhere ? kNowhere : (*outer)[place];
  Value source = inner->getOperand(0);
  // Back ends have a kernel for a transposition, so it is not passed off as a broadcast.
  bool hidesTransposition = (isa<TransposeOp>(inner) || isa<TransposeOp>(op)) &&
                            elementCount(source) == elementCount(result) && !isInOrder(*places) &&
                            places->size() != shapeOf(result).size();
  if (hidesTransposition || !keepsDimensions(shapeOf(source), *places))
    return {};
  return arrange(builder, source, *places, result);
}

/// A broadcast that repeats nothing, or a transposition that moves only dimensions of size 1.
Value plainerLayout(Operation *op, RuleBuilder &builder) {
  Value source = op->getOperand(0), result = op->getResult(0);
  auto places = elementCount(source) == elementCount(result) ? placesOf(op) : std::nullopt;
  if (!places ||
      (!isInOrder(*places) && (isa<TransposeOp>(op) || places->size() != shapeOf(result).size())))
    return {};
  return arrange(builder, source, *places, result);
}

/// Unlike `mergeLayouts`, this also takes sizes that are not static.
Value mergeTransposes(TransposeOp op, RuleBuilder &builder) {
  auto inner = producer<TransposeOp>(op.getOperand());
  if (!inner)
    return {};
  SmallVector<int64_t> both = bothPermutations(op, inner);
  if (llvm::is_sorted(both))
    return inner.getOperand();
  return builder.emit<TransposeOp>(op.getType(), inner.getOperand(), both);
}

/// A reshape reads the elements in order, whatever shape or static type they had on the way.
Value mergeReshapes(Operation *op, RuleBuilder &builder) {
  Operation *inner = producer(op->getOperand(0));
  if (!isa_and_present<ConvertOp, DynamicReshapeOp, ReshapeOp>(inner))
    return {};
  SmallVector<Value> operands(op->getOperands());
  operands[0] = inner->getOperand(0);
  bool areStatic = hasStaticShape(operands[0]) && hasStaticShape(op->getResult(0));
  if (getElementTypeOrSelf(operands[0]) != getElementTypeOrSelf(op->getOperand(0)) ||
      (areStatic ? elementCount(operands[0]) != elementCount(op->getResult(0))
                 : !isa<DynamicReshapeOp>(op) ||
                       hasStaticShape(operands[0]) != hasStaticShape(op->getOperand(0))))
    return {};
  return builder.remake(op, operands)->getResult(0);
}

Value mergeReversals(ReverseOp op, RuleBuilder &builder) {
  auto inner = producer<ReverseOp>(op.getOperand());
  if (!inner)
    return {};
  SmallVector<int64_t> once;
  for (int64_t d : llvm::seq(op.getType().getRank()))
    if (llvm::is_contained(op.getDimensions(), d) != llvm::is_contained(inner.getDimensions(), d))
      once.push_back(d);
  return builder.emit<ReverseOp>(op.getType(), inner.getOperand(), once);
}

} // namespace

std::optional<Places> placesOf(Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  auto isFilled = [](Value value) { return elementCount(value) % INT64_MAX != 0; };
  if (!isFilled(source) || !isFilled(result))
    return std::nullopt;
  Places places(shapeOf(source).size(), kNowhere);
  if (isa<DynamicSliceOp, ReverseOp, SliceOp>(op)) {
    auto reverse = dyn_cast<ReverseOp>(op);
    for (auto [d, size, kept] : llvm::enumerate(shapeOf(source), shapeOf(result)))
      if (size != 1 && size == kept &&
          !(reverse && llvm::is_contained(reverse.getDimensions(), int64_t(d))))
        places[d] = d;
    return places;
  }
  std::optional<Factors> factors = isLayout(op) ? factorsOf(op) : std::nullopt;
  if (!factors)
    return std::nullopt;
  const Factors::OfTensor &made = factors->results[0];
  for (auto [place, dimension] : llvm::zip(places, factors->operands[0]))
    if (const auto *found = llvm::find(made, dimension); !dimension.empty() && found != made.end())
      place = found - made.begin();
  return places;
}

bool keepsDimensions(ArrayRef<int64_t> shape, const Places &places) {
  return llvm::equal(shape, places,
                     [](int64_t size, int64_t place) { return size == 1 || place != kNowhere; });
}

SmallVector<int64_t> bothPermutations(TransposeOp outer, TransposeOp inner) {
  return llvm::map_to_vector(outer.getPermutation(),
                             [&](int64_t d) { return inner.getPermutation()[d]; });
}

void addLayoutRules(RuleSet &rules) {
  rules.add<DynamicReshapeOp, ReshapeOp>(mergeReshapes);
  rules.add(mergeTransposes);
  rules.add(mergeReversals);
  rules.add<BroadcastInDimOp, DynamicSliceOp, ReshapeOp, ReverseOp, SliceOp, TransposeOp>(
      mergeLayouts);
  rules.add<BroadcastInDimOp, TransposeOp>(plainerLayout);
}

} // namespace hlokit::simplify

void hlokit::populateMergeTransposesPatterns(RewritePatternSet &patterns) {
  auto rules = RewritePattern::create<simplify::RuleSet>(patterns.getContext(),
                                                         simplify::SimplifySettings(), 1);
  rules->add(simplify::mergeTransposes);
  patterns.add(std::move(rules));
}
