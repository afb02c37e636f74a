#include "hlokit/catalogue/Slices.h"
#include "hlokit/raising/Known.h"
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
  /// If the positions are one entry of each index vector: the dimension of those, and the entry.
  std::optional<std::pair<int64_t, int64_t>> column = std::nullopt;
};

Spread placedAt(Value value, ArrayRef<int64_t> places) {
  Spread spread(value);
  spread.source = value;
  spread.dimensions.assign(places);
  spread.converts.clear();
  return spread;
}

bool isOneAxis(Search &search, ArrayRef<int64_t> cut) {
  if (cut.size() > 1)
    search.raiser.refuse("cache_update", "it replaces a part of more than one dimension");
  return cut.size() == 1;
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
  if (!isOneAxis(search, cut) || (cut[0] == 0 && stacksOutputs(op)))
    return std::nullopt;
  return SliceWrite{SliceWrite::ClampedBlock, cut[0], op.getOperand(),
                    placedAt(op.getUpdate(), all), Spread(op.getStartIndices()[cut[0]])};
}

/// Whether one entry of each index vector is 0, as it is for a dimension that is written whole.
bool isZeroColumn(const Facts &facts, Value indices, int64_t vector, int64_t column) {
  if (auto joint = indices.getDefiningOp<ConcatenateOp>())
    return int64_t(joint.getDimension()) == vector &&
           int64_t(joint.getInputs().size()) == shapeOf(indices)[vector] &&
           llvm::all_of(joint.getInputs(), isOrdinary) &&
           facts.constantOf(joint.getInputs()[column]) == 0;
  auto clamp = indices.getDefiningOp<ClampOp>();
  std::optional<Tensor> most = clamp ? KnownTensors(facts).of(clamp.getMax()) : std::nullopt;
  return most && facts.constantOf(clamp.getMin()) == 0 && rankOf(indices) == 1 &&
         most->size() == shapeOf(indices)[0] && numbersOf(*most)[column] == 0;
}

/// Sets the positions along the axis, if the scatter has no others.
bool readPositions(const Facts &facts, ScatterOp op, SliceWrite &write) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  ArrayRef<int64_t> indexed = numbers.getScatterDimsToOperandDims();
  Value indices = op.getScatterIndices();
  int64_t vector = numbers.getIndexVectorDim();
  SmallVector<int64_t> places;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(indices)))
    places.push_back(size == 1 || int64_t(dimension) == vector ? kNoDimension : 0);
  if (!llvm::is_contained(indexed, write.axis) ||
      llvm::count(places, 0) > (write.form == SliceWrite::Listed ? 1 : 0))
    return false;
  if (indexed.size() == 1) {
    for (int64_t &dimension : write.positions.dimensions)
      dimension = std::min<int64_t>(dimension, 0);
    return write.positions.freedom() == llvm::count(places, 0);
  }
  for (auto [column, dimension] : llvm::enumerate(indexed))
    if (dimension == write.axis)
      write.column = {vector, column};
    else if (!isZeroColumn(facts, indices, vector, column))
      return false;
  write.positions = placedAt(indices, places);
  return !KnownTensors(facts).of(indices);
}

std::optional<SliceWrite> readScatter(Search &search, ScatterOp op) {
  ScatterDimensionNumbersAttr numbers = op.getScatterDimensionNumbers();
  Value cache = op.getInputs()[0], update = op.getUpdates()[0];
  ArrayRef<int64_t> inserted = numbers.getInsertedWindowDims();
  if (!numbers.getInputBatchingDims().empty() ||
      getElementTypeOrSelf(cache) != getElementTypeOrSelf(op.getResult(0)))
    return std::nullopt;
  auto cut = llvm::filter_to_vector(inserted, [&](int64_t d) { return shapeOf(cache)[d] != 1; });
  SmallVector<int64_t> places(rankOf(update), kNoDimension);
  for (auto [from, to] : llvm::zip_equal(numbers.getUpdateWindowDims(),
                                         dimensionsApartFrom(rankOf(cache), inserted))) {
    places[from] = to;
    if (!search.sizes.areEqual({update, from}, {cache, to}))
      cut.push_back(to);
  }
  if (!isOneAxis(search, cut))
    return std::nullopt;
  llvm::replace(places, kNoDimension, cut[0]);
  SliceWrite write{llvm::is_contained(inserted, cut[0]) ? SliceWrite::Listed : SliceWrite::Block,
                   cut[0], cache, placedAt(update, places), Spread(op.getScatterIndices())};
  bool isWrite = readPositions(search.facts(), op, write) &&
                 (isOverwrite(op) || search.raiser.refuse("cache_update", "it combines the update "
                                                                          "with what is there"));
  return isWrite ? std::optional(write) : std::nullopt;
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
  Spread positions = write.positions;
  if (write.column)
    positions.source = writer.slice(positions.source, write.column->first, write.column->second, 1);
  if (write.form == SliceWrite::Listed)
    return writer.arrange(positions, 1);
  Value start = writer.arrange(positions, 0);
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
