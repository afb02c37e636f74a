#include "hlokit/catalogue/Slices.h"
#include "hlokit/raising/structural/Known.h"
#include "hlokit/raising/structural/Lookup.h"
#include "hlokit/raising/structural/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// An op that replaces whole slices of a tensor along one axis.
struct SliceWrite {
  enum Form {
    /// Each slice has a position of its own.
    Listed,
    /// The slices follow each other from one start.
    Block,
    /// The same, but the start is moved to where they all fit.
    ClampedBlock
  };

  Form form;
  int64_t axis;
  Value cache;
  /// As it lies in the cache.
  Spread update;
  /// With at most one dimension of a size other than 1.
  Spread positions;
};

Spread placedAt(Value value, ArrayRef<int64_t> places) {
  Spread spread(value);
  spread.source = value;
  spread.dimensions.assign(places);
  spread.converts.clear();
  return spread;
}

/// Of a list or a scalar, whatever dimensions of size 1 it has.
std::optional<Spread> asList(Value positions) {
  Spread spread(positions);
  auto isLong = [](int64_t size) { return size != 1; };
  if (spread.freedom() > 1 || spread.freedom() != llvm::count_if(shapeOf(positions), isLong))
    return std::nullopt;
  for (int64_t &dimension : spread.dimensions)
    dimension = std::min<int64_t>(dimension, 0);
  return spread;
}

/// JAX's `scan` collects its outputs in this way, with the bare counter as the start.
bool stacksOutputs(DynamicUpdateSliceOp op) {
  auto counter = dyn_cast<BlockArgument>(op.getStartIndices()[0]);
  auto function = counter ? dyn_cast<func::FuncOp>(counter.getOwner()->getParentOp()) : nullptr;
  return counter && !(function && function.isPublic()) && shapeOf(op.getUpdate())[0] == 1 &&
         isLayout(op.getUpdate().getDefiningOp());
}

std::optional<SliceWrite> readUpdateSlice(Search &search, DynamicUpdateSliceOp op) {
  SmallVector<int64_t> all = dimensionRange(0, rankOf(op));
  auto cut = llvm::filter_to_vector(all, [&](int64_t dimension) {
    return !search.sizes.areEqual({op.getUpdate(), dimension}, {op.getOperand(), dimension});
  });
  if (cut.size() > 1)
    search.raiser.refuse("cache_update", "it replaces a part of more than one dimension");
  if (cut.size() != 1 || (cut[0] == 0 && stacksOutputs(op)))
    return std::nullopt;
  return SliceWrite{SliceWrite::ClampedBlock, cut[0], op.getOperand(),
                    placedAt(op.getUpdate(), all), Spread(op.getStartIndices()[cut[0]])};
}

std::optional<SliceWrite> readScatter(Search &search, ScatterOp op) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  Value cache = op.getInputs()[0], update = op.getUpdates()[0];
  ArrayRef<int64_t> indexed = numbers.getScatterDimsToOperandDims();
  ArrayRef<int64_t> inserted = numbers.getInsertedWindowDims();
  std::optional<Spread> positions = asList(op.getScatterIndices());
  if (indexed.size() != 1 || !numbers.getInputBatchingDims().empty() || !positions ||
      (inserted.empty() ? positions->freedom() != 0 : inserted != indexed) ||
      getElementTypeOrSelf(cache) != getElementTypeOrSelf(op.getResult(0)))
    return std::nullopt;
  int64_t axis = indexed[0];
  SmallVector<int64_t> places(rankOf(update), axis);
  for (auto [from, to] : llvm::zip_equal(numbers.getUpdateWindowDims(),
                                         dimensionsApartFrom(rankOf(cache), inserted))) {
    if (to != axis && !search.sizes.areEqual({update, from}, {cache, to})) {
      search.raiser.refuse("cache_update", "it replaces a part of more than one dimension");
      return std::nullopt;
    }
    places[from] = to;
  }
  if (!isOverwrite(op)) {
    search.raiser.refuse("cache_update", "it combines the update with what is there");
    return std::nullopt;
  }
  return SliceWrite{inserted.empty() ? SliceWrite::Block : SliceWrite::Listed, axis, cache,
                    placedAt(update, places), *positions};
}

/// A choice of the update where `chosen`, which is `arange(n) == position`, and else of the cache.
std::optional<SliceWrite> readChoice(Value chosen, Value update, Value cache) {
  CompareOp test = equalityIn(chosen);
  Spread mask(chosen), slice(update);
  if (!test || mask.source != test || mask.freedom() != 1)
    return std::nullopt;
  const int64_t *axis = llvm::max_element(mask.dimensions);
  int64_t along = axis - mask.dimensions.begin();
  Value position = countsAlong(test.getLhs(), along) ? test.getRhs() : test.getLhs();
  if (!countsAlong(otherOperand(test, position), along) || Spread(position).freedom() != 0)
    return std::nullopt;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(cache)))
    if (size != 1 && slice.variesAlong(dimension) == (int64_t(dimension) == *axis))
      return std::nullopt;
  return SliceWrite{SliceWrite::Listed, *axis, cache, slice, Spread(position)};
}

/// The factor that may be one-hot, of a term of `sum` that is a product.
OpOperand *oneHotFactor(Operation *sum) {
  for (Value term : sum->getOperands())
    if (auto product = term.getDefiningOp<MulOp>())
      for (OpOperand &factor : product->getOpOperands())
        if (equalityIn(factor.get()))
          return &factor;
  return nullptr;
}

/// `cache * (1 - chosen) + update * chosen`.
std::optional<SliceWrite> readBlend(const Facts &facts, AddOp op) {
  OpOperand *chosen = oneHotFactor(op);
  Operation *added = chosen->getOwner();
  auto kept = otherOperand(op, added->getResult(0)).getDefiningOp<MulOp>();
  for (Value factor : kept ? kept->getOperands() : ValueRange()) {
    Spread rest(factor), mask(chosen->get());
    auto complement = rest.source.getDefiningOp<SubtractOp>();
    if (!complement || facts.constantOf(complement.getLhs()) != 1)
      continue;
    rest.continueAt(complement.getRhs());
    if (rest.source == mask.source && rest.dimensions == mask.dimensions)
      return readChoice(chosen->get(), otherOperand(added, chosen->get()),
                        otherOperand(kept, factor));
  }
  return std::nullopt;
}

std::optional<SliceWrite> readWrite(Search &search, Operation *op) {
  if (auto choice = dyn_cast<SelectOp>(op))
    return readChoice(choice.getPred(), choice.getOnTrue(), choice.getOnFalse());
  if (auto sum = dyn_cast<AddOp>(op))
    return readBlend(search.facts(), sum);
  auto scatter = dyn_cast<ScatterOp>(op);
  return scatter ? readScatter(search, scatter)
                 : readUpdateSlice(search, cast<DynamicUpdateSliceOp>(op));
}

/// Filling in slices, and putting a tensor together, are not what a cache's kernel is for.
bool updatesCache(Search &search, const SliceWrite &write) {
  const Facts &facts = search.facts();
  if (facts.constantOf(write.cache) || facts.constantOf(write.update.source))
    return false;
  Spread inner(write.update.source);
  int64_t count = 1;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(write.update.source)))
    if (size != 1 && write.update.dimensions[dimension] == write.axis) {
      count = size;
      if (write.form == SliceWrite::Listed && !inner.variesAlong(dimension))
        return search.raiser.refuse("cache_update", "it writes one slice to all its positions, "
                                                    "which therefore need not be distinct");
    }
  std::optional<Tensor> known = KnownTensors(facts).of(write.positions.source);
  if (!known)
    return true;
  if (!isa<BlockArgument>(write.cache))
    return false;
  for (Type type : write.positions.converts)
    known = known->as(*elementTypeOf(type));
  std::vector<double> positions = numbersOf(*known);
  if (write.form == SliceWrite::Listed && count != kDynamic)
    positions.resize(count, positions[0]);
  llvm::sort(positions);
  double end = positions.back() + (write.form == SliceWrite::Listed ? 1 : count);
  return write.form == SliceWrite::ClampedBlock ||
         (positions.front() >= 0 && end <= shapeOf(write.cache)[write.axis] &&
          std::ranges::adjacent_find(positions) == positions.end()) ||
         search.raiser.refuse("cache_update", "its positions are not distinct and in range");
}

Value writePositions(Writer &writer, const SliceWrite &write, const Size &count) {
  if (write.form == SliceWrite::Listed)
    return writer.arrange(write.positions, 1);
  Value start = writer.arrange(write.positions, 0);
  if (write.form == SliceWrite::ClampedBlock)
    start = writer.clampStarts(start, writer.sizesOf(write.cache)[write.axis], count);
  else if (elementBits(getElementTypeOrSelf(start)) < 32)
    start = writer.convert(start, writer.getI32Type());
  Value starts = writer.broadcast(start, {count}, {});
  if (count.extent.size == 1)
    return starts;
  return writer.emit<AddOp>(starts, writer.iota(getElementTypeOrSelf(start), {count}, 0));
}

/// Compilers update one block in place more readily than they do a scatter.
Value putOneSlice(TensorBuilder &builder, Value cache, int64_t axis, Value position, Value update) {
  SmallVector<Value> starts(rankOf(cache), builder.zeros(getElementTypeOrSelf(position), {}));
  starts[axis] = builder.reshape(position, {});
  return builder.emit<DynamicUpdateSliceOp>(cache, update, starts);
}

} // namespace

bool mayBeCacheUpdate(Operation *op) {
  return (isa<DynamicUpdateSliceOp, ScatterOp>(op) ||
          (isa<SelectOp>(op) && equalityIn(op->getOperand(0))) ||
          (isa<AddOp>(op) && oneHotFactor(op))) &&
         op->getNumResults() == 1 && rankOf(op->getResult(0)) >= 2;
}

bool raiseCacheUpdate(Search &search, Operation *anchor) {
  std::optional<SliceWrite> write = readWrite(search, anchor);
  if (!write || !updatesCache(search, *write))
    return false;
  NamedAttribute axis("axis", Builder(anchor).getI64IntegerAttr(write->axis));
  return Writer::raise(
      search.raiser, "cache_update", axis, {anchor->getResult(0)}, [&](Writer &writer) {
        Value update = writer.arrange(write->update, rankOf(write->cache));
        Size count = writer.sizesOf(update)[write->axis];
        bool isOneBlock = write->form == SliceWrite::ClampedBlock && count.extent.size == 1;
        return writer.composite(
            {write->cache, update, writePositions(writer, *write, count)},
            [&](Writer &inside, ValueRange arguments) {
              return Writer::Values{(isOneBlock ? putOneSlice : catalogue::putSlices)(
                  inside, arguments[0], write->axis, arguments[2], arguments[1])};
            });
      });
}

} // namespace hlokit::raising
