#include "hlokit/analysis/Reducers.h"
#include "hlokit/ir/Constants.h"
#include "hlokit/raising/structural/Lookup.h"
#include "hlokit/raising/structural/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

struct Argmax {
  Value x, result;
  /// A scalar that holds the dynamic size of the axis.
  Value length = nullptr;
};

/// Whether no finite number of its type lies below `start`.
bool isLowest(const Facts &facts, Value start) {
  Type type = getElementTypeOrSelf(start);
  std::optional<double> number = facts.constantOf(start);
  if (auto real = dyn_cast<FloatType>(type))
    return number && *number <= FloatAttr::getValueAsDouble(APFloat::getLargest(
                                    real.getFloatSemantics(), /*Negative=*/true));
  // Facts has no number for the limits of 64 bits.
  return type.isInteger() && (number == rangeOf(type).first ||
                              constantIntegers(start) == SmallVector<int64_t>{INT64_MIN});
}

/// Whether the body keeps the larger value, with its position. Of equal ones it must keep the
/// first, or else the last.
bool keepsLarger(const Facts &facts, Region &body, bool keepsFirst) {
  return holdsInEachOrder([&](double a, double b, double i, double j) {
    bool isFirstKept = a == b ? (i < j) == keepsFirst : a > b;
    return runChoices(facts, body, {a, i, b, j}) ==
           SmallVector<double, 2>{isFirstKept ? a : b, isFirstKept ? i : j};
  });
}

/// One reduction of the values and their positions together.
std::optional<Argmax> readContest(Search &search, ReduceOp op) {
  const Facts &facts = search.facts();
  Value x = op.getInputs()[0];
  if (op.getResult(1).use_empty() || !countsAlong(op.getInputs()[1], op.getDimensions()[0]) ||
      getElementTypeOrSelf(x) != getElementTypeOrSelf(op.getResult(0)) ||
      !isLowest(facts, op.getInitValues()[0]) || !(facts.constantOf(op.getInitValues()[1]) >= 0))
    return std::nullopt;
  if (keepsLarger(facts, op.getBody(), true))
    return Argmax{x, op.getResult(1)};
  if (keepsLarger(facts, op.getBody(), false))
    search.raiser.refuse("argmax", "of equal values it takes the last");
  return std::nullopt;
}

/// x, if `test` is `x == max(x)` along the axis.
Value comparedWithLargest(const Facts &facts, Value test, int64_t axis) {
  auto compare = test.getDefiningOp<CompareOp>();
  if (!compare)
    return nullptr;
  for (Value x : compare.getOperands()) {
    using enum ComparisonDirection;
    if (!llvm::is_contained({EQ, x == compare.getLhs() ? GE : LE},
                            compare.getComparisonDirection()))
      continue;
    Spread spread(otherOperand(compare, x));
    auto largest = spread.source.getDefiningOp<ReduceOp>();
    if (!largest || largest.getOperand(0) != x || largest.getDimensions() != ArrayRef(axis) ||
        !spread.converts.empty() || recognizeReducer(largest.getBody()) != Reducer::Maximum ||
        !isLowest(facts, largest.getOperand(1)))
      continue;
    if (llvm::equal(
            spread.dimensions, dimensionsApartFrom(rankOf(x), axis),
            [](int64_t place, int64_t own) { return place == own || place == kNoDimension; }))
      return x;
  }
  return nullptr;
}

/// The least of the positions at which x has its largest value, or a NaN.
std::optional<Argmax> readFirstLargest(Search &search, ReduceOp op) {
  const Facts &facts = search.facts();
  int64_t axis = op.getDimensions()[0];
  auto choice = op.getInputs()[0].getDefiningOp<SelectOp>();
  if (recognizeReducer(op.getBody()) != Reducer::Minimum || !countsAlong(choice.getOnTrue(), axis))
    return std::nullopt;
  auto either = choice.getPred().getDefiningOp<OrOp>();
  Value x = comparedWithLargest(facts, either ? either.getLhs() : choice.getPred(), axis);
  auto isNan = either ? either.getRhs().getDefiningOp<CompareOp>() : nullptr;
  if (!x || (either && !(isNan && isNan.getComparisonDirection() == ComparisonDirection::NE &&
                         isNan.getLhs() == x && isNan.getRhs() == x)))
    return std::nullopt;

  int64_t length = shapeOf(x)[axis];
  auto liesBeyond = [&](Value value) {
    return facts.constantOf(value) >= (length == kDynamic ? INT32_MAX : length - 1) ||
           constantIntegers(value) == SmallVector<int64_t>{INT64_MAX};
  };
  if (!liesBeyond(op.getInitValues()[0]))
    return std::nullopt;
  Argmax found{x, op.getResult(0)};
  if (liesBeyond(choice.getOnFalse()))
    return found;
  found.length = Spread(choice.getOnFalse()).source;
  return rankOf(found.length) == 0 && search.sizes.areEqual({found.length}, {x, axis})
             ? std::optional(found)
             : std::nullopt;
}

} // namespace

bool mayBeArgmax(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && reduce.getDimensions().size() == 1 &&
         (op->getNumResults() == 2 ||
          (op->getNumResults() == 1 && op->getOperand(0).getDefiningOp<SelectOp>()));
}

bool raiseArgmax(Search &search, Operation *anchor) {
  auto op = cast<ReduceOp>(anchor);
  std::optional<Argmax> found =
      op.getNumResults() == 2 ? readContest(search, op) : readFirstLargest(search, op);
  if (!found)
    return false;
  int64_t axis = op.getDimensions()[0];
  auto body = [&](Writer &inside, ValueRange arguments) {
    inside.bind(found->x, arguments[0]);
    if (found->length)
      inside.bind(found->length, inside.convert(inside.scalar(inside.sizesOf(arguments[0])[axis]),
                                                getElementTypeOrSelf(found->length)));
    return Writer::Values{inside.convert(inside.copy(found->result), inside.getI32Type())};
  };
  return Writer::raise(search.raiser, "argmax", {{"axis", Builder(anchor).getI64IntegerAttr(axis)}},
                       found->result,
                       [&](Writer &writer) { return writer.composite(found->x, body); });
}

} // namespace hlokit::raising
