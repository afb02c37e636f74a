#include "hlokit/analysis/Spellings.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/raising/structural/Lookup.h"
#include "hlokit/raising/structural/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// How many values an op takes that is a top_k as it stands.
IntegerAttr countOfTopK(Operation *op) {
  if (auto own = dyn_cast<chlo::TopKOp>(op))
    return own.getKAttr();
  if (auto composite = dyn_cast<CompositeOp>(op); composite && meaningOf(op) == "chlo.top_k")
    return composite.getCompositeAttributes().getAs<IntegerAttr>("k");
  auto call = dyn_cast<CustomCallOp>(op);
  if (!call || call.getCallTargetName() != "mhlo.topk" || call.getHasSideEffect())
    return nullptr;
  auto options = op->getAttrOfType<DictionaryAttr>("mhlo.attributes");
  auto largest = options ? options.getAs<BoolAttr>("largest") : nullptr;
  return options && (!largest || largest.getValue()) ? options.getAs<IntegerAttr>("k") : nullptr;
}

bool raiseAsTopK(Search &search, Operation *op, int64_t k, ArrayRef<Value> old,
                 function_ref<Writer::Values(Writer &)> write) {
  return Writer::raise(search.raiser, "top_k", {{"k", Builder(op).getI64IntegerAttr(k)}}, old,
                       write);
}

bool raiseWholeOp(Search &search, Operation *op) {
  int64_t k = countOfTopK(op).getValue().getLimitedValue(INT64_MAX);
  return raiseAsTopK(search, op, k, Writer::Values(op->getResults()), [&](Writer &writer) {
    return writer.composite(op->getOperands(), [&](Writer &inside, ValueRange arguments) {
      inside.bind(op->getOperand(0), arguments[0]);
      return Writer::Values{inside.copy(op->getResult(0)), inside.copy(op->getResult(1))};
    });
  });
}

/// The order in which a comparator puts keys.
struct Order {
  bool isDescending;
  /// Whether it puts equal keys by their positions, the first first.
  bool breaksTies;
};

std::optional<Order> readOrder(const Facts &facts, SortOp op) {
  auto keepsTo = [&](Order order) {
    return holdsInEachOrder([&](double a, double b, double i, double j) {
      bool isBefore = a == b ? order.breaksTies && i < j : (a > b) == order.isDescending;
      SmallVector<double> arguments = {a, b, i, j};
      arguments.truncate(2 * op.getNumResults());
      return runChoices(facts, op.getComparator(), arguments) ==
             SmallVector<double, 2>{double(isBefore)};
    });
  };
  for (Order order : {Order{false, false}, {true, false}, {false, true}, {true, true}})
    if (keepsTo(order))
      return order;
  return std::nullopt;
}

/// A value, and whether it is reversed along the sorted axis and negated.
struct Turned {
  /// Takes in `op`, and goes on at `next`, if it does either.
  bool turn(Operation *op, Value next, int64_t axis) {
    auto reverse = dyn_cast_if_present<ReverseOp>(op);
    if (reverse && reverse.getDimensions() == ArrayRef(axis))
      isReversed = !isReversed;
    else if (isa_and_present<NegOp>(op) && isFloatTensor(value))
      isNegated = !isNegated;
    else
      return false;
    value = next;
    return true;
  }
  bool stepBack(int64_t axis) {
    Operation *op = value.getDefiningOp();
    return op && op->getNumOperands() == 1 && turn(op, op->getOperand(0), axis);
  }
  bool stepOn(const Search &search, int64_t axis) {
    Operation *op = search.onlyUser(value);
    return op && op->getNumResults() == 1 && turn(op, op->getResult(0), axis);
  }

  Value value;
  bool isReversed = false, isNegated = false;
};

/// The start and the length of what `op` takes of its operand, if it takes all of the other axes.
std::optional<std::pair<int64_t, int64_t>> readPart(Search &search, Operation *op, int64_t axis) {
  if (!isa<SliceOp, RealDynamicSliceOp, GatherOp, DynamicGatherOp>(op))
    return std::nullopt;
  const Facts &facts = search.facts();
  Value whole = op->getOperand(0), part = op->getResult(0);
  if (rankOf(part) != rankOf(whole) || !isOrdinary(part) || shapeOf(part)[axis] == kDynamic)
    return std::nullopt;
  for (int64_t other : dimensionsApartFrom(rankOf(whole), axis))
    if (!search.sizes.areEqual({part, other}, {whole, other}))
      return std::nullopt;
  std::optional<int64_t> start;
  if (auto slice = dyn_cast<SliceOp>(op)) {
    if (slice.getStrides()[axis] == 1)
      start = slice.getStartIndices()[axis];
  } else if (auto slice = dyn_cast<RealDynamicSliceOp>(op)) {
    if (ListEntry(facts, slice.getStrides(), axis).number == 1)
      start = ListEntry(facts, slice.getStartIndices(), axis).number;
  } else if (std::optional<Lookup> lookup = Lookup::read(facts, search.sizes, op);
             lookup && lookup->numbers.getCollapsedSliceDims().empty() &&
             lookup->numbers.getStartIndexMap() == ArrayRef(axis)) {
    start = ListEntry(facts, lookup->indices, 0).number;
  }
  return start ? std::optional(std::pair(*start, shapeOf(part)[axis])) : std::nullopt;
}

/// One end of a result of a sort, which is all that the program uses of it.
struct End {
  Turned part;
  int64_t k;
  /// Whether it is the sort's last elements.
  bool isLast;
};

std::optional<End> readEnd(Search &search, Turned sorted, int64_t axis) {
  while (sorted.stepOn(search, axis)) {
  }
  Operation *op = search.onlyUser(sorted.value);
  auto part = op && op->getOperand(0) == sorted.value ? readPart(search, op, axis) : std::nullopt;
  int64_t length = shapeOf(sorted.value)[axis];
  if (!part || part->second == length || (part->first != 0 && part->first + part->second != length))
    return std::nullopt;
  sorted.value = op->getResult(0);
  End end{sorted, part->second, (part->first != 0) != sorted.isReversed};
  // From here on, it says how the part differs from a result of the operation.
  end.part.isReversed ^= end.isLast;
  while ((end.part.isReversed || end.part.isNegated) && end.part.stepOn(search, axis)) {
  }
  return end;
}

/// The program's own comparator decides where a NaN goes, so the decomposition sorts with it.
Writer::Values sortLargestFirst(Writer &inside, SortOp old, Value x, bool isNegated, End end) {
  int64_t last = rankOf(x) - 1;
  Type index =
      old.getNumResults() == 2 ? getElementTypeOrSelf(old.getResult(1)) : inside.getI32Type();
  Value keys = isNegated ? inside.emit<NegOp>(x) : x;
  auto sort = inside.emit<SortOp>(ValueRange{keys, inside.iota(index, inside.sizesOf(x), last)},
                                  last, /*is_stable=*/true);
  {
    OpBuilder::InsertionGuard guard(inside);
    Type key = old.getComparator().getArgument(0).getType();
    Type position = RankedTensorType::get({}, index);
    SmallVector<Value> arguments(
        inside.enter(sort.getComparator(), {key, key, position, position})->getArguments());
    if (end.isLast)
      std::swap(arguments[0], arguments[1]);
    IRMapping copies;
    copies.map(old.getComparator().getArguments(), arguments);
    for (Operation &op : old.getComparator().front())
      inside.clone(op, copies);
  }
  Value values = inside.slice(sort.getResult(0), last, 0, end.k);
  return {isNegated ? inside.emit<NegOp>(values) : values,
          inside.convert(inside.slice(sort.getResult(1), last, 0, end.k), inside.getI32Type())};
}

bool raiseSortedEnd(Search &search, SortOp op) {
  int64_t rank = rankOf(op.getResult(0)), axis = (int64_t(op.getDimension()) + rank) % rank;
  Turned keys{op.getOperand(0)}, positions{op.getOperands().back()};
  while (keys.stepBack(axis) || (op.getNumResults() == 2 && positions.stepBack(axis))) {
  }
  if (op.getNumResults() == 2 &&
      (positions.isReversed != keys.isReversed || !countsAlong(positions.value, axis)))
    return false;
  SmallVector<End, 2> ends;
  SmallVector<unsigned, 2> used;
  for (OpResult result : op.getResults()) {
    if (result.use_empty())
      continue;
    bool isNegated = result.getResultNumber() == 0 && keys.isNegated;
    std::optional<End> end = readEnd(search, {result, false, isNegated}, axis);
    if (!end || end->part.value.getParentBlock() != op->getBlock() ||
        (!ends.empty() && (end->k != ends[0].k || end->isLast != ends[0].isLast)))
      return false;
    ends.push_back(*end);
    used.push_back(result.getResultNumber());
  }
  std::optional<Order> order = readOrder(search.facts(), op);
  if (!order)
    return search.raiser.refuse("top_k", "its comparator does not order the values as numbers");
  if ((order->isDescending != keys.isNegated) == ends[0].isLast)
    return search.raiser.refuse("top_k", "it takes the smallest values");
  bool isFirstFirst =
      order->breaksTies ? !ends[0].isLast : !op.getIsStable() || keys.isReversed == ends[0].isLast;
  if (used.back() == 1 && !isFirstFirst)
    return search.raiser.refuse("top_k", "of equal values it takes the last");

  SmallVector<int64_t> swapped = dimensionRange(0, rank);
  std::swap(swapped[axis], swapped.back());
  auto old = llvm::map_to_vector(ends, [](const End &end) { return end.part.value; });
  return raiseAsTopK(search, op, ends[0].k, old, [&](Writer &writer) {
    Writer::Values found = writer.composite(
        writer.arrange(keys.value, swapped, rank), [&](Writer &inside, ValueRange arguments) {
          return sortLargestFirst(inside, op, arguments[0], keys.isNegated, ends[0]);
        });
    Writer::Values values;
    for (auto [end, number] : llvm::zip_equal(ends, used)) {
      Value value = writer.arrange(found[number], swapped, rank);
      if (end.part.isReversed)
        value = writer.emit<ReverseOp>(value, ArrayRef(axis));
      values.push_back(end.part.isNegated ? writer.emit<NegOp>(value) : value);
    }
    return values;
  });
}

} // namespace

bool mayStartTopK(Operation *op) {
  if (isa<SortOp>(op))
    return op->getNumResults() <= 2 &&
           isTensorOf(op->getOperand(0).getType(), Elements::Float | Elements::Integer);
  return op->getNumResults() == 2 && op->getNumOperands() == 1 && countOfTopK(op);
}

bool raiseTopK(Search &search, Operation *anchor) {
  auto sort = dyn_cast<SortOp>(anchor);
  return sort ? raiseSortedEnd(search, sort) : raiseWholeOp(search, anchor);
}

} // namespace hlokit::raising
