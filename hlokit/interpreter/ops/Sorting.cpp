#include "hlokit/chlo/Ops.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/ir/Regions.h"
#include "hlokit/kernels/Offsets.h"
#include "hlokit/kernels/Ordering.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// One side of a comparison: an argument of the comparator, perhaps with its zeros and NaNs made
/// canonical, as JAX does.
struct Side {
  unsigned argument;
  Ordering ordering;
};

CompareOp floatComparison(Value value, ComparisonDirection direction, Value lhs) {
  auto compare = value.getDefiningOp<CompareOp>();
  return compare && compare.getComparisonDirection() == direction && compare.getLhs() == lhs &&
                 compare.getCompareType() != ComparisonType::TOTALORDER &&
                 compare.getCompareType() != ComparisonType::WEAKORDER
             ? compare
             : nullptr;
}

std::optional<Side> matchSide(Value value, Block &comparator) {
  SmallVector<SelectOp, 2> selects;
  for (SelectOp select; (select = value.getDefiningOp<SelectOp>()); value = select.getOnFalse())
    selects.push_back(select);
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() != &comparator ||
      !getElementTypeOrSelf(value).isIntOrFloat())
    return std::nullopt;

  Side side = {argument.getArgNumber(), {}};
  for (SelectOp select : selects) {
    APFloat constant(0.0);
    if (!matchPattern(select.getOnTrue(), m_ConstantFloat(&constant)))
      return std::nullopt;
    auto isZero = floatComparison(select.getPred(), ComparisonDirection::EQ, value);
    auto isNan = floatComparison(select.getPred(), ComparisonDirection::NE, value);
    if (isZero && constant.isZero() && matchPattern(isZero.getRhs(), m_AnyZeroFloat()))
      side.ordering.zerosAreEqual = true;
    else if (isNan && isNan.getRhs() == value && constant.isNaN() && !constant.isNegative())
      side.ordering.nansAreLargest = true;
    else
      return std::nullopt;
  }
  return side;
}

struct Key {
  unsigned input;
  Ordering ordering;
};

/// Matches a comparison of the same input's two elements, which is `<` or `>` or else `==`.
std::optional<Key> matchKey(Value value, Block &comparator, bool isEquality) {
  auto compare = value.getDefiningOp<CompareOp>();
  if (!compare)
    return std::nullopt;
  ComparisonDirection direction = compare.getComparisonDirection();
  bool isStrict = direction == ComparisonDirection::LT || direction == ComparisonDirection::GT;
  std::optional<Side> lhs = matchSide(compare.getLhs(), comparator);
  std::optional<Side> rhs = matchSide(compare.getRhs(), comparator);
  if (!(isEquality ? direction == ComparisonDirection::EQ : isStrict) || !lhs || !rhs ||
      (lhs->argument ^ 1) != rhs->argument || lhs->ordering != rhs->ordering)
    return std::nullopt;
  Ordering ordering = lhs->ordering;
  // A plain comparison is no order at all on NaNs, so the weak order serves for both.
  if (compare.getCompareType() != ComparisonType::TOTALORDER)
    ordering.zerosAreEqual = ordering.nansAreLargest = true;
  ordering.isDescending = (direction == ComparisonDirection::GT) != (lhs->argument % 2 == 1);
  return Key{lhs->argument / 2, ordering};
}

/// The keys of `a < a' or (a == a' and (b < b' or ...))`; none if the comparator is anything else.
SmallVector<Key> recognizeComparator(Block &comparator) {
  if (!llvm::all_of(comparator.without_terminator(), [](Operation &op) {
        return isa<CompareOp, SelectOp, OrOp, AndOp, stablehlo::ConstantOp>(op);
      }))
    return {};
  SmallVector<Key> keys;
  Value rest = comparator.getTerminator()->getOperand(0);
  while (auto either = rest.getDefiningOp<OrOp>()) {
    auto both = either.getRhs().getDefiningOp<AndOp>();
    std::optional<Key> key = matchKey(either.getLhs(), comparator, false);
    std::optional<Key> tie = both ? matchKey(both.getLhs(), comparator, true) : std::nullopt;
    if (!key || !tie)
      return {};
    tie->ordering.isDescending = key->ordering.isDescending;
    if (key->input != tie->input || key->ordering != tie->ordering)
      return {};
    keys.push_back(*key);
    rest = both.getRhs();
  }
  std::optional<Key> last = matchKey(rest, comparator, false);
  if (!last)
    return {};
  keys.push_back(*last);
  return keys;
}

Tensor takeElements(const Tensor &dense, const Tensor &positions) {
  Tensor result = Tensor::allocate(dense.type, positions.shape);
  gatherSlices({dense.type, dense.bytes, {}, {}},
               ArrayRef(positions.data<int64_t>(), positions.size()), result.bytes);
  return result;
}

Tensor rankByKeys(const Call &call, ArrayRef<Tensor> inputs, ArrayRef<Key> keys, int64_t count) {
  Tensors widened;
  SmallVector<SortKey, 2> sortKeys;
  for (auto [input, ordering] : keys)
    sortKeys.push_back(
        {widened.emplace_back(inputs[input].as(computeType(inputs[input].type))), ordering});
  Dims shape = inputs[0].shape;
  shape.back() = count;
  Tensor positions = Tensor::allocate(ElementType::I64, shape);
  rankRows(sortKeys, count, positions.data<int64_t>(), [&] { call.checkCancelled(); });
  return positions;
}

Tensor rankByComparator(const Call &call, ArrayRef<Tensor> inputs, const Body &comparator) {
  Tensor positions = Tensor::allocate(ElementType::I64, inputs[0].shape);
  MutableArrayRef all(positions.data<int64_t>(), positions.size());
  std::iota(all.begin(), all.end(), 0);
  ElementFunction compare = comparator.onElements(call);
  SmallVector<const void *> arguments(2 * inputs.size());
  int64_t comparisons = 0;
  auto less = [&](int64_t a, int64_t b) {
    if (++comparisons % 4096 == 0)
      call.checkCancelled();
    for (auto [i, input] : llvm::enumerate(inputs)) {
      int width = byteWidth(input.type);
      arguments[2 * i] = input.bytes + a * width;
      arguments[2 * i + 1] = input.bytes + b * width;
    }
    bool isLess = false;
    void *result = &isLess;
    compare(arguments.data(), &result);
    return isLess;
  };
  for (int64_t length = positions.shape.back(); !all.empty(); all = all.drop_front(length))
    mergeSort(all.take_front(length), less);
  return positions;
}

/// Always stable.
Step planSort(SortOp op, Planner &planner) {
  int64_t rank = llvm::cast<ShapedType>(op->getOperand(0).getType()).getRank();
  Dims order = llvm::to_vector<5>(llvm::seq(rank));
  std::swap(order[(int64_t(op.getDimension()) + rank) % rank], order.back());
  SmallVector<Key> keys = recognizeComparator(op.getComparator().front());
  Body comparator = keys.empty() ? planner.planRegion(op.getComparator()) : Body();
  return [order, keys, comparator](Call &call) {
    for (Tensor &input : call.operands)
      input = input.transposed(order).dense();
    Tensor positions = keys.empty()
                           ? rankByComparator(call, call.operands, comparator)
                           : rankByKeys(call, call.operands, keys, call.operands[0].shape.back());
    for (auto [input, result] : llvm::zip_equal(call.operands, call.results))
      result = takeElements(input, positions).transposed(order);
  };
}

void runTopK(Call &call, int64_t k, bool takesLargest) {
  Tensor input = call.operands[0].dense();
  if (input.rank() == 0 || isComplex(input.type) || k < 0 || k > input.shape.back())
    fail("cannot take " + Twine(k) + " elements from each row of " + numpyName(input.type) +
         formatShape(input.shape));
  Tensor positions = rankByKeys(call, input, Key{0, {.isDescending = takesLargest}}, k);
  call.results[0] = takeElements(input, positions);
  for (int64_t &position : MutableArrayRef(positions.data<int64_t>(), positions.size()))
    position %= input.shape.back();
  call.results[1] = positions.as(ElementType::I32);
}

Step planTopKCall(Operation *op, Planner &) {
  auto options = op->getAttrOfType<DictionaryAttr>("mhlo.attributes");
  auto k = options ? options.getAs<IntegerAttr>("k") : nullptr;
  if (!k)
    fail("needs an integer k in mhlo.attributes");
  auto largest = options.getAs<BoolAttr>("largest");
  return [k = k.getValue().getSExtValue(), largest = !largest || largest.getValue()](Call &call) {
    if (call.operands.size() != 1 || call.results.size() != 2)
      fail("needs one operand and two results");
    runTopK(call, k, largest);
  };
}

/// What JAX writes for a symbolic k.
void runDynamicTopK(Call &call) {
  if (call.operands.size() != 2 || call.results.size() != 2 || call.operands[1].size() != 1)
    fail("needs an operand, a scalar k and two results");
  runTopK(call, call.operands[1].integers()[0], true);
}

bool comparesElementsOf(func::FuncOp comparator, ValueRange inputs) {
  SmallVector<Type> pairs;
  for (Value input : inputs)
    pairs.append(2, scalarOf(input.getType()));
  return comparator && comparator.getBody().hasOneBlock() &&
         comparator.getArgumentTypes() == ArrayRef(pairs) && comparator.getNumResults() == 1 &&
         isTensorOf(comparator.getResultTypes()[0], Elements::Bool, 0);
}

/// Exact, as XLA is on the CPU. The inputs are followed by as many initial values, and then by k if
/// that is symbolic.
Step planApproximateTopK(Operation *op, Planner &planner) {
  size_t count = op->getNumResults();
  auto options = op->getAttrOfType<DictionaryAttr>(kMhloBackendConfig);
  auto dimension = options ? options.getAs<IntegerAttr>("reduction_dim") : nullptr;
  bool takesK = cast<CustomCallOp>(op).getCallTargetName() != "ApproxTopK";
  if (!count || op->getNumOperands() < 2 * count + takesK ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    fail("needs an input and an initial value for each result");
  RankedTensorType result = tensorType(op->getResult(0));
  if (!dimension || dimension.getValue().uge(result.getRank()))
    fail("needs a reduction_dim of its results in " + kMhloBackendConfig);
  auto names = cast<CustomCallOp>(op).getCalledComputations().getAsRange<FlatSymbolRefAttr>();
  auto function = names.empty()
                      ? nullptr
                      : SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, *names.begin());
  if (!comparesElementsOf(function, op->getOperands().take_front(count)))
    fail("needs a called computation that compares two elements of each input");

  int64_t along = dimension.getValue().getZExtValue();
  Dims order = llvm::to_vector<5>(llvm::seq(result.getRank()));
  std::swap(order[along], order.back());
  SmallVector<Key> keys = recognizeComparator(function.front());
  Body comparator = keys.empty() ? planner.planFunction(function.getName()) : Body();
  // Without `aggregate_to_topk` there are more than k results, and only their type says how many.
  int64_t declared = result.getDimSize(along);
  if (auto k = options.getAs<IntegerAttr>("top_k"); k && declared == kDynamic)
    declared = k.getValue().getLimitedValue(INT64_MAX);
  return [=](Call &call) {
    MutableArrayRef<Tensor> inputs = call.operands.take_front(count);
    Dims shape = inputs[0].shape;
    if (shape.size() != order.size() || (takesK && call.operands[2 * count].size() != 1) ||
        llvm::any_of(inputs, [&](const Tensor &input) { return input.shape != shape; }))
      fail("needs inputs of one shape and of the rank of its results, and a scalar k");
    int64_t k = takesK && declared == kDynamic ? call.operands[2 * count].integers()[0] : declared;
    if (k < 0 || k > shape[along])
      fail("cannot take " + Twine(k) + " elements from dimension " + Twine(along) + " of " +
           formatShape(shape));
    for (Tensor &input : inputs)
      input = input.transposed(order).dense();
    Tensor positions = keys.empty() ? rankByComparator(call, inputs, comparator)
                                    : rankByKeys(call, inputs, keys, k);
    shape = positions.shape;
    shape.back() = k;
    positions = positions.strided(shape, positions.strides).dense();
    for (auto [input, taken] : llvm::zip_equal(inputs, call.results))
      taken = takeElements(input, positions).transposed(order);
  };
}

} // namespace

void registerSorting(Registry &registry) {
  registry.add<SortOp>(Quantized::Stored, planSort);
  registry.add<chlo::TopKOp>(Quantized::Stored, [](chlo::TopKOp op, Planner &) -> Step {
    return [k = op.getK()](Call &call) { runTopK(call, k, true); };
  });
  registry.addCustomCall("mhlo.topk", Quantized::Stored, planTopKCall);
  for (StringRef target : {"ApproxTopK", "stablehlo.dynamic_approx_top_k"})
    registry.addCustomCall(target, Quantized::Stored, planApproximateTopK);
  registry.addCustomCall("stablehlo.dynamic_top_k", Quantized::Stored,
                         [](Operation *, Planner &) -> Step { return runDynamicTopK; });
}

} // namespace hlokit
