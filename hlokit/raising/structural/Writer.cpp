#include "hlokit/raising/structural/Writer.h"

#include "hlokit/rewrite/Retype.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

bool takesSizes(Operation *op) {
  return isa<DynamicBroadcastInDimOp, DynamicReshapeOp, DynamicIotaOp, DynamicGatherOp>(op);
}

OperandRange operandsButSizes(Operation *op) {
  return op->getOperands().drop_back(takesSizes(op) ? 1 : 0);
}

} // namespace

bool Writer::raise(Raiser &raiser, StringRef operation, ArrayRef<NamedAttribute> attributes,
                   ArrayRef<Value> old, function_ref<Values(Writer &)> write) {
  Operation *first = old[0].getDefiningOp();
  for (Value value : old)
    if (value.getDefiningOp()->isBeforeInBlock(first))
      first = value.getDefiningOp();
  CompositeInfo info = raiser.announce(operation, attributes, first->getLoc());
  return raiser.replace(old, first, [&](OpBuilder &builder, Draft &draft) {
    Writer writer(first->getLoc(), builder, draft, info);
    Values values = write(writer);
    for (auto [value, each] : llvm::zip_equal(values, old))
      value = retype(writer, writer.convert(value, getElementTypeOrSelf(each)), each.getType());
    return values;
  });
}

Writer::Values Writer::composite(ValueRange operands, Body body) {
  auto fill = [&](OpBuilder &builder, ValueRange arguments) {
    Writer inside(getLoc(), builder, draft, info);
    return body(inside, arguments);
  };
  return draft.composite(*this, getLoc(), info, operands, fill).getResults();
}

bool Writer::hasOwnSizes(Value old) {
  Operation *op = old.getDefiningOp();
  if (copies.contains(old) || !op || tensorType(old).hasStaticShape())
    return true;
  if (!sized.contains(old)) {
    bool isSized = llvm::any_of(operandsButSizes(op), [&](Value operand) {
      return !tensorType(operand).hasStaticShape() && hasOwnSizes(operand);
    });
    sized[old] = isSized;
  }
  return sized[old];
}

// Operands that have their sizes go first, and lend them to the others and to the result.
void Writer::copyOperands(Operation *op, Like &like) {
  std::optional<Factors> factors = factorsOf(op);
  SmallVector<std::pair<Factors::OfDimension, std::pair<Value, int64_t>>> lent;
  auto borrow = [&](const Factors::OfTensor &tensor) {
    return llvm::map_to_vector(tensor, [&](const Factors::OfDimension &dimension) {
      const auto *found = llvm::find_if(lent, [&](auto &each) { return each.first == dimension; });
      return found == lent.end() ? std::pair<Value, int64_t>() : found->second;
    });
  };
  for (auto [number, operand] : llvm::enumerate(operandsButSizes(op)))
    if (!factors || hasOwnSizes(operand))
      if (Value copied = copy(operand); factors)
        for (auto [dimension, ofIt] : llvm::enumerate(factors->operands[number]))
          lent.push_back({ofIt, {copied, dimension}});
  if (!factors)
    return;
  for (auto [ofIt, size] : llvm::zip(factors->results[0], like))
    if (size.first)
      lent.emplace_back(ofIt, size);
  for (auto [number, operand] : llvm::enumerate(operandsButSizes(op)))
    copyLike(operand, borrow(factors->operands[number]));
  like = borrow(factors->results[0]);
}

Value Writer::copyDynamic(Operation *op, const Like &like) {
  Value operand = copies.lookupOrNull(op->getOperand(0)), result = op->getResult(0);
  if (auto gather = dyn_cast<DynamicGatherOp>(op)) {
    // Matchers take only gathers whose slices are whole but for the collapsed dimensions.
    Sizes slice = sizesOf(operand);
    for (int64_t dimension : gather.getDimensionNumbers().getCollapsedSliceDims())
      slice[dimension] = 1;
    auto parts = llvm::map_to_vector(slice, [&](Size size) { return reshape(scalar(size), {1}); });
    return emit<DynamicGatherOp>(result.getType(), operand, copies.lookup(gather.getStartIndices()),
                                 emit<ConcatenateOp>(parts, 0), gather.getDimensionNumbers());
  }
  Sizes sizes;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(result)))
    if (size != kDynamic)
      sizes.push_back(size);
    else if (dimension < like.size() && like[dimension].first)
      sizes.emplace_back(size,
                         emit<GetDimensionSizeOp>(like[dimension].first, like[dimension].second));
    else
      return draft.spoil(result);
  if (auto counting = dyn_cast<DynamicIotaOp>(op))
    return iota(getElementTypeOrSelf(result), sizes, counting.getIotaDimension());
  auto repeating = dyn_cast<DynamicBroadcastInDimOp>(op);
  return repeating ? broadcast(operand, sizes, repeating.getBroadcastDimensions())
                   : reshape(operand, sizes);
}

Value Writer::copyLike(Value old, Like like) {
  if (Value copied = copies.lookupOrNull(old))
    return copied;
  Operation *op = old.getDefiningOp();
  if (!op) {
    bind(old, old);
    return draft.spoil(old);
  }
  copyOperands(op, like);
  if (takesSizes(op)) {
    bind(old, draft.restate(*this, old, copyDynamic(op, like)));
  } else {
    clone(*op, copies);
    for (Value result : op->getResults())
      bind(result, draft.restateOfCopy(*this, result, copies.lookup(result)));
  }
  return copies.lookup(old);
}

Value Writer::restate(ArrayRef<Value> old, Value value) {
  for (Value each : old)
    if (each.getType() == value.getType() && !draft.isRestated(each))
      value = draft.restate(*this, each, value);
  return value;
}

Value Writer::arrange(Value value, ArrayRef<int64_t> places, int64_t rank) {
  SmallVector<int64_t> order = dimensionRange(0, places.size());
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(places[a], a) < std::pair(places[b], b);
  });
  auto isPlaced = [&](int64_t dimension) { return shapeOf(value)[dimension] != 1; };
  SmallVector<int64_t> shape(rank, 1);
  for (int64_t dimension : llvm::make_filter_range(order, isPlaced))
    shape[places[dimension]] = shapeOf(value)[dimension];
  bool isInOrder = llvm::is_sorted(llvm::filter_to_vector(order, isPlaced));
  Value ordered = isInOrder ? value : emit<TransposeOp>(value, order);
  if (shapeOf(ordered) == ArrayRef(shape))
    return ordered;
  Sizes sizes(rank, 1), own = sizesOf(value);
  for (int64_t dimension : llvm::make_filter_range(order, isPlaced))
    sizes[places[dimension]] = own[dimension];
  return reshape(ordered, sizes);
}

Value Writer::arrange(const Spread &spread, int64_t rank) {
  Value value = arrange(spread.source, spread.dimensions, rank);
  for (Type type : spread.converts)
    value = convert(value, type);
  return value;
}

Value Writer::number(Type element, double value, int64_t rank) {
  return splat(elementOf(element, value), Sizes(rank, 1));
}

Value Writer::clampStarts(Value starts, const Size &size, const Size &count) {
  if (elementBits(getElementTypeOrSelf(starts)) < 32)
    starts = convert(starts, getI32Type());
  Type type = getElementTypeOrSelf(starts);
  Value last = size.value || count.value
                   ? convert(emit<SubtractOp>(scalar(size), scalar(count)), type)
                   : number(type, size.extent.size - count.extent.size);
  return emit<ClampOp>(starts.getType(), number(type, 0), starts, last);
}

} // namespace hlokit::raising
