#include "hlokit/catalogue/Slices.h"

#include "hlokit/catalogue/Entries.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::catalogue {
namespace {

class EmbeddingEntry : public Entry {
public:
  EmbeddingEntry()
      : Entry({.name = "embedding",
               .summary = "`table[indices]`: the rows of the table, for indices in range.",
               .operands = {{"table", Elements::Plain}, {"indices", Elements::Integer}},
               .attributes = {}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    RankedTensorType table = tensorType(op.getOperand(0));
    if (table.getRank() == 0)
      return rules.broken("", "needs a table with rows, but has ", Type(table));
    return checkResult(
        rules, op.getResult(0),
        joined(tensorType(op.getOperand(1)).getShape(), table.getShape().drop_front()),
        table.getElementType());
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp,
                               ArrayRef<Value> operands) const override {
    return {takeSlices(builder, operands[0], 0, operands[1])};
  }

  Factors factors(CompositeOp op) const override {
    Factors found;
    Factors::OfTensor table = addFactors(found, op.getOperand(0), {0});
    Factors::OfTensor result = addFactors(found, op.getOperand(1), {});
    found.operands = {table, result};
    llvm::append_range(result, llvm::drop_begin(table));
    found.results = {result};
    return found;
  }
};

class CacheUpdateEntry : public Entry {
public:
  CacheUpdateEntry()
      : Entry({.name = "cache_update",
               .summary = "The cache, with the slices of `update` along `axis` in place of those "
                          "at `positions`, which is a list of distinct positions in range.",
               .operands = {{"cache", Elements::Plain},
                            {"update", Elements::Plain},
                            {"positions", Elements::Integer}},
               .attributes = {{"axis", AttributeSpec::Axis}}}) {}

  LogicalResult checkShapes(const Rules &rules, CompositeOp op) const override {
    RankedTensorType cache = tensorType(op.getOperand(0));
    HLOKIT_TRY(checkShape(rules, "positions", op.getOperand(2), {kDynamic}));
    SmallVector<int64_t> shape(cache.getShape());
    shape[integersOf(op, "axis")[0]] = tensorType(op.getOperand(2)).getDimSize(0);
    HLOKIT_TRY(checkShape(rules, "an update", op.getOperand(1), shape));
    if (getElementTypeOrSelf(op.getOperand(1)) != cache.getElementType())
      return rules.broken("", "needs an update with the cache's elements, but has ",
                          op.getOperand(1).getType());
    return checkResult(rules, op.getResult(0), cache.getShape(), cache.getElementType());
  }

  SmallVector<Value, 2> define(TensorBuilder &builder, CompositeOp op,
                               ArrayRef<Value> operands) const override {
    return {putSlices(builder, operands[0], integersOf(op, "axis")[0], operands[2], operands[1])};
  }

  Factors factors(CompositeOp op) const override {
    Factors found;
    int64_t axis = integersOf(op, "axis")[0];
    Factors::OfTensor cache = addFactors(found, op.getOperand(0), {axis}), update = cache;
    Factors::OfTensor positions = addFactors(found, op.getOperand(2), {0});
    update[axis] = positions[0];
    found.operands = {cache, update, positions};
    found.results = {cache};
    return found;
  }
};

} // namespace

Value takeSlices(TensorBuilder &builder, Value x, int64_t axis, Value positions) {
  int64_t rank = tensorType(x).getRank(), added = tensorType(positions).getRank();
  auto numbers = GatherDimensionNumbersAttr::get(
      builder.getContext(),
      joined(dimensionRange(0, axis), dimensionRange(axis + added, rank + added - 1)), {axis}, {},
      {}, {axis}, added);
  Extents extents = extentsOf(x);
  extents.insert(extents.erase(extents.begin() + axis), added, {});
  llvm::copy(extentsOf(positions), extents.begin() + axis);
  RankedTensorType type = tensorOf(extents, getElementTypeOrSelf(x));

  SmallVector<int64_t> slice(tensorType(x).getShape());
  slice[axis] = 1;
  if (!llvm::is_contained(slice, kDynamic))
    return builder.emit<GatherOp>(type, x, positions, numbers, slice);
  Sizes sizes = builder.sizesOf(x);
  sizes[axis] = 1;
  auto parts = llvm::map_to_vector(
      sizes, [&](const Size &size) { return builder.reshape(builder.scalar(size), {1}); });
  return builder.emit<DynamicGatherOp>(type, x, positions, builder.emit<ConcatenateOp>(parts, 0),
                                       numbers);
}

Value putSlices(TensorBuilder &builder, Value x, int64_t axis, Value positions, Value update) {
  SmallVector<int64_t> window = dimensionRange(0, tensorType(x).getRank());
  llvm::erase(window, axis);
  // LiteRT cannot run a scatter whose index vectors have no dimension of their own.
  Value column = builder.broadcast(positions, {builder.sizesOf(positions)[0], 1}, {0});
  auto scatter = builder.emit<ScatterOp>(
      TypeRange(x.getType()), ValueRange(x), column, ValueRange(update),
      ScatterDimensionNumbersAttr::get(builder.getContext(), window, {axis}, {}, {}, {axis}, 1));
  OpBuilder::InsertionGuard guard(builder);
  Type scalar = RankedTensorType::get({}, getElementTypeOrSelf(x));
  Block *body = builder.enter(scatter.getUpdateComputation(), {scalar, scalar});
  builder.emit<ReturnOp>(ValueRange(body->getArgument(1)));
  return scatter.getResult(0);
}

const Entry &embeddingEntry() {
  static const EmbeddingEntry entry;
  return entry;
}

const Entry &cacheUpdateEntry() {
  static const CacheUpdateEntry entry;
  return entry;
}

} // namespace hlokit::catalogue
