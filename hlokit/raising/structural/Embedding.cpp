#include "hlokit/analysis/Reducers.h"
#include "hlokit/catalogue/Rows.h"
#include "hlokit/catalogue/Slices.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/raising/Known.h"
#include "hlokit/raising/structural/Lookup.h"
#include "hlokit/raising/structural/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// Whether a guard stops the run unless `min(indices) >= 0 && max(indices) < rows`.
bool isGuardedRange(Search &search, Value indices, Value table) {
  auto bound = [&](Value test, ComparisonDirection direction, Reducer extreme) -> Value {
    auto compare = test.getDefiningOp<CompareOp>();
    auto reduce = compare ? compare.getLhs().getDefiningOp<ReduceOp>() : nullptr;
    return reduce && compare.getComparisonDirection() == direction && rankOf(test) == 0 &&
                   recognizeReducer(reduce.getBody()) == extreme &&
                   beforeWidening(reduce.getOperand(0)) == beforeWidening(indices)
               ? compare.getRhs()
               : nullptr;
  };
  auto checksRange = [&](Operation *op) {
    auto both = isGuard(op) ? op->getOperand(0).getDefiningOp<AndOp>() : nullptr;
    if (!both || op->getBlock() != indices.getParentBlock())
      return false;
    Value low = bound(both.getLhs(), ComparisonDirection::GE, Reducer::Minimum);
    Value end = bound(both.getRhs(), ComparisonDirection::LT, Reducer::Maximum);
    return low && end && search.facts().constantOf(low) == 0 &&
           search.sizes.areEqual({end}, {table, 0});
  };
  SmallVector<Operation *> reached(indices.getUsers());
  constexpr size_t maxReached = 256;
  for (size_t next = 0; next < std::min(reached.size(), maxReached); ++next) {
    if (checksRange(reached[next]))
      return true;
    if (isa<ConvertOp, ReduceOp, CompareOp, AndOp>(reached[next]))
      llvm::append_range(reached, reached[next]->getUsers());
  }
  return false;
}

bool areInRange(Search &search, Value indices, Value table) {
  std::optional<Tensor> known = KnownTensors(search.facts()).of(indices);
  if (!known)
    return isGuardedRange(search, indices, table);
  return llvm::all_of(numbersOf(*known),
                      [&](double index) { return index >= 0 && index < shapeOf(table)[0]; });
}

/// One entry of each index vector.
Value columnOf(Writer &writer, const Lookup &lookup, int64_t column) {
  int64_t rank = rankOf(lookup.indices), vector = lookup.numbers.getIndexVectorDim();
  if (vector == rank)
    return lookup.indices;
  Value indices = lookup.indices;
  if (shapeOf(indices)[vector] != 1)
    indices = writer.slice(indices, vector, column, 1);
  SmallVector<int64_t> places = dimensionRange(0, rank - 1);
  places.insert(places.begin() + vector, kNoDimension);
  // JAX has just added that dimension.
  if (std::optional<SmallVector<int64_t>> kept = keptDimensions(indices.getDefiningOp())) {
    Value before = indices.getDefiningOp()->getOperand(0);
    SmallVector<int64_t> shape(shapeOf(indices));
    shape.erase(shape.begin() + vector);
    llvm::erase(*kept, kNoDimension);
    if (shapeOf(before) == ArrayRef(shape) && llvm::is_sorted(*kept) &&
        !llvm::is_contained(*kept, vector))
      return before;
  }
  return writer.arrange(indices, places, rank - 1);
}

bool raiseGatheredRows(Search &search, Operation *op) {
  std::optional<Lookup> lookup = Lookup::read(search.facts(), search.sizes, op);
  if (!lookup || !llvm::is_contained(lookup->cut, 0) || lookup->slice[0] != 1)
    return false;
  Value table = lookup->x, result = op->getResult(0);
  ArrayRef<int64_t> indexed = lookup->numbers.getStartIndexMap();
  if (!llvm::is_contained(indexed, 0))
    return false;
  if (lookup->cut.size() != 1)
    return lookup->slice[lookup->cut[1]] != 1 &&
           search.raiser.refuse("embedding", "it reads only a part of each row");

  SmallVector<int64_t> places = lookup->placesOfIndices;
  llvm::erase(places, kNoDimension);
  llvm::append_range(places, llvm::drop_begin(lookup->placesOfX));
  bool isInRange = areInRange(search, lookup->indices, table);
  return Writer::raise(search.raiser, "embedding", {}, result, [&](Writer &writer) {
    Value indices = columnOf(writer, *lookup, llvm::find(indexed, 0) - indexed.begin());
    // A gather reads the nearest row for an index out of range, where a kernel may do anything.
    if (!isInRange)
      indices = writer.clampStarts(indices, writer.sizesOf(table)[0], 1);
    Value rows = writer.composite({table, indices}, [](Writer &inside, ValueRange arguments) {
      return Writer::Values{catalogue::takeSlices(inside, arguments[0], 0, arguments[1])};
    })[0];
    return Writer::Values{writer.arrange(rows, places, rankOf(result))};
  });
}

/// The operand of a contraction that may be one-hot, with the other a table.
Value oneHotOperand(Operation *dot) {
  for (Value operand : dot->getOperands())
    if (isTensorOf(otherOperand(dot, operand).getType(), Elements::Float, 2) && equalityIn(operand))
      return operand;
  return nullptr;
}

/// `one_hot(indices) @ table`, which gives zeros for an index out of range.
bool raiseOneHotProduct(Search &search, DotGeneralOp dot) {
  DotDimensionNumbersAttr numbers = dot.getDotDimensionNumbers();
  Value hot = oneHotOperand(dot), table = otherOperand(dot, hot), result = dot.getResult();
  CompareOp test = equalityIn(hot);
  int64_t last = rankOf(hot) - 1, row = 0;
  bool isTableFirst = dot.getLhs() == table;
  Value wanted = countsAlong(test.getRhs(), last) ? test.getLhs() : test.getRhs();
  Spread spread(wanted);
  if (!numbers.getLhsBatchingDimensions().empty() ||
      numbers.getLhsContractingDimensions() != ArrayRef(isTableFirst ? row : last) ||
      numbers.getRhsContractingDimensions() != ArrayRef(isTableFirst ? last : row) ||
      getElementTypeOrSelf(table) != getElementTypeOrSelf(result) || rankOf(test) != last + 1 ||
      Spread(hot).dimensions != Spread(test).dimensions || shapeOf(test) != shapeOf(hot) ||
      !countsAlong(otherOperand(test, wanted), last) || spread.variesAlong(last))
    return false;
  for (int64_t dimension = 0; dimension < last; ++dimension)
    if (shapeOf(wanted)[dimension] != 1 && !spread.variesAlong(dimension))
      return false;

  SmallVector<int64_t> leading = dimensionRange(0, last), all = dimensionRange(0, last + 1);
  SmallVector<int64_t> toRows = isTableFirst ? joined(last, leading) : all;
  SmallVector<int64_t> fromRows = isTableFirst ? joined(ArrayRef(all).drop_front(), row) : all;
  return Writer::raise(search.raiser, "embedding", {}, result, [&](Writer &writer) {
    Value indices = writer.arrange(spread, last);
    Value clamped = writer.clampStarts(indices, writer.sizesOf(table)[0], 1);
    Value rows = writer.composite({table, clamped}, [&](Writer &inside, ValueRange arguments) {
      Sizes sizes = inside.sizesOf(arguments[1]);
      sizes.push_back(inside.sizesOf(arguments[0])[0]);
      inside.bind(table, arguments[0]);
      inside.bind(wanted, inside.broadcast(arguments[1], sizes, leading));
      return Writer::Values{inside.arrange(inside.copy(result), toRows, last + 1)};
    })[0];
    catalogue::Rows each(writer, writer.sizesOf(rows), {});
    Value isInRange = writer.emit<CompareOp>(indices, clamped, ComparisonDirection::EQ);
    rows = select(each.spread(isInRange, leading), each.of(rows), 0).value;
    return Writer::Values{writer.arrange(rows, fromRows, last + 1)};
  });
}

} // namespace

bool mayBeEmbedding(Operation *op) {
  if (isa<DotGeneralOp>(op))
    return bool(oneHotOperand(op));
  return isa<GatherOp, DynamicGatherOp>(op) && rankOf(op->getOperand(0)) >= 2;
}

bool raiseEmbedding(Search &search, Operation *anchor) {
  auto dot = dyn_cast<DotGeneralOp>(anchor);
  return dot ? raiseOneHotProduct(search, dot) : raiseGatheredRows(search, anchor);
}

} // namespace hlokit::raising
