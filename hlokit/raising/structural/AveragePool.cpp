#include "hlokit/raising/Known.h"
#include "hlokit/raising/structural/Matchers.h"
#include "hlokit/raising/structural/Windows.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

struct Pool {
  Windows windows;
  Value result;
  bool countsPadding = true;
  /// The ones that a program sums to count the elements of each window.
  Value ones = nullptr;
};

double roundoffOf(Value weights) {
  auto type = cast<FloatType>(getElementTypeOrSelf(beforeWidening(weights)));
  return std::max(std::exp2(-double(type.getFPMantissaWidth())), 0x1p-22);
}

/// Whether each of `weights`, or of their inverses, is the number of elements in its window.
bool areCounts(const Windows &windows, const Tensor &weights, bool areInverted, double roundoff,
               bool countsPadding) {
  Dims shape = weights.shape;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (!countsPadding && windows.isPadded(axis))
      size = shapeOf(windows.sums)[axis];
  if (llvm::is_contained(shape, kDynamic) || checkedProduct(shape).value_or(INT64_MAX) > 1 << 24)
    return false;
  Dims strides = rowMajorStrides(shape);
  std::vector<double> numbers =
      numbersOf(weights.broadcast(shape, dimensionRange(0, shape.size())));
  for (auto [at, number] : llvm::enumerate(numbers)) {
    double count = 1;
    for (auto [axis, whole] : llvm::enumerate(windows.window))
      count *= countsPadding || !windows.isPadded(axis)
                   ? whole
                   : windows.countWithin(axis, at / strides[axis] % shape[axis]);
    if (!(std::abs((areInverted ? number * count : count / number) - 1) <= roundoff))
      return false;
  }
  return true;
}

/// The ones whose sums over the same windows `divisor` holds.
Value onesCountedBy(Search &search, const Windows &windows, Value divisor) {
  Spread spread(divisor);
  auto op = spread.source.getDefiningOp<ReduceWindowOp>();
  std::optional<Windows> counted = op ? readSlidingSums(search.facts(), op) : std::nullopt;
  if (!counted || search.facts().constantOf(counted->x) != 1 ||
      counted->geometry() != windows.geometry())
    return nullptr;
  for (int64_t axis = 0; axis < rankOf(windows.x); ++axis)
    if ((windows.window[axis] != 1 || windows.isPadded(axis)) &&
        (spread.dimensions[axis] != axis ||
         !search.sizes.areEqual({counted->x, axis}, {windows.x, axis})))
      return nullptr;
  return counted->x;
}

/// `op` multiplies or divides the sums by `factor`.
std::optional<Pool> readMean(Search &search, const Windows &windows, Operation *op, Value factor) {
  Pool pool{windows, op->getResult(0)};
  std::optional<Tensor> weights = KnownTensors(search.facts()).of(factor);
  if (!weights) {
    pool.countsPadding = false;
    pool.ones = isa<DivOp>(op) ? onesCountedBy(search, windows, factor) : nullptr;
    return pool.ones ? std::optional(pool) : std::nullopt;
  }
  for (bool countsPadding : {true, false}) {
    pool.countsPadding = countsPadding;
    if (areCounts(windows, *weights, isa<MulOp>(op), roundoffOf(factor), countsPadding))
      return pool;
  }
  return std::nullopt;
}

std::optional<Pool> findMean(Search &search, const Windows &windows) {
  SmallVector<Value> sums = {windows.sums};
  for (Operation *user : windows.sums.getUsers())
    if (isa<ConvertOp>(user) && isFloatTensor(user->getResult(0)) &&
        holdsAllOf(getElementTypeOrSelf(user->getResult(0)),
                   getElementTypeOrSelf(beforeWidening(windows.x))))
      sums.push_back(user->getResult(0));
  std::optional<Windows> unpadded = beforePadding(search.facts(), windows);
  for (Value sum : sums)
    for (Operation *user : sum.getUsers()) {
      if (!isa<MulOp>(user) && !(isa<DivOp>(user) && user->getOperand(0) == sum))
        continue;
      Value factor = otherOperand(user, sum);
      if (auto pool = unpadded ? readMean(search, *unpadded, user, factor) : std::nullopt)
        return pool;
      if (auto pool = readMean(search, windows, user, factor))
        return pool;
      search.raiser.refuse("avg_pool", "its sums are not divided by the sizes of their windows, "
                                       "with or without the padding");
    }
  return std::nullopt;
}

std::optional<Pool> readBoxFilter(const Facts &facts, ConvolutionOp op) {
  std::optional<Windows> windows = readChannelSums(facts, op);
  return windows && areCounts(*windows, *KnownTensors(facts).of(op.getRhs()), /*areInverted=*/true,
                              roundoffOf(op.getRhs()), /*countsPadding=*/true)
             ? std::optional(Pool{*windows, op.getResult()})
             : std::nullopt;
}

/// PyTorch's adaptive pooling takes the mean of blocks along one axis after the other.
std::optional<Pool> findBlockMeans(Search &search, ReduceOp op) {
  std::optional<Windows> windows = readBlockSums(search.facts(), op);
  std::optional<Pool> pool = windows ? findMean(search, *windows) : std::nullopt;

  for (int64_t step = 1; pool && step < rankOf(pool->result); ++step) {
    Operation *reshape = search.onlyUser(pool->result);
    auto sum = isLayout(reshape)
                   ? dyn_cast_if_present<ReduceOp>(search.onlyUser(reshape->getResult(0)))
                   : nullptr;
    windows = sum ? readBlockSums(search.facts(), sum) : std::nullopt;
    std::optional<Pool> next = windows ? findMean(search, *windows) : std::nullopt;
    if (!next || next->windows.x != pool->result)
      break;
    for (auto [size, further] : llvm::zip_equal(pool->windows.window, next->windows.window))
      size *= further;
    pool->windows.strides = pool->windows.window;
    pool->result = next->result;
  }
  // Along the last axis alone, this is a mean over each head or group of features.
  if (pool && llvm::all_of(llvm::drop_end(pool->windows.window), [](int64_t n) { return n == 1; }))
    return std::nullopt;
  return pool;
}

} // namespace

bool mayStartAveragePool(Operation *op) {
  return isa<ReduceWindowOp, ConvolutionOp>(op) ||
         (isa<ReduceOp>(op) && isa_and_present<ReshapeOp, DynamicReshapeOp>(
                                   beforeWidening(op->getOperand(0)).getDefiningOp()));
}

bool raiseAveragePool(Search &search, Operation *anchor) {
  std::optional<Pool> pool;
  if (auto reduce = dyn_cast<ReduceOp>(anchor))
    pool = findBlockMeans(search, reduce);
  else if (auto convolution = dyn_cast<ConvolutionOp>(anchor))
    pool = readBoxFilter(search.facts(), convolution);
  else if (std::optional<Windows> windows =
               readSlidingSums(search.facts(), cast<ReduceWindowOp>(anchor)))
    pool = findMean(search, *windows);
  if (!pool || search.facts().constantOf(pool->windows.x) ||
      llvm::all_of(pool->windows.window, [](int64_t size) { return size == 1; }))
    return false;

  Value x = pool->windows.x, result = pool->result, narrow = beforeWidening(x);
  Type element = getElementTypeOrSelf(narrow);
  if (auto back = dyn_cast_if_present<ConvertOp>(search.onlyUser(result));
      back && getElementTypeOrSelf(back.getType()) == element)
    result = back;
  if (getElementTypeOrSelf(result) == element)
    x = narrow;
  Builder builder(anchor);
  NamedAttribute attributes[] = {{"window", builder.getI64TensorAttr(pool->windows.window)},
                                 {"strides", builder.getI64TensorAttr(pool->windows.strides)},
                                 {"low", builder.getI64TensorAttr(pool->windows.low)},
                                 {"high", builder.getI64TensorAttr(pool->windows.high)},
                                 {"count_padding", builder.getBoolAttr(pool->countsPadding)}};
  auto body = [&](Writer &inside, ValueRange arguments) {
    inside.bind(x, inside.convert(arguments[0], getElementTypeOrSelf(x)));
    if (pool->ones) {
      Sizes sizes = inside.sizesOf(arguments[0]);
      for (auto [size, own] : llvm::zip_equal(sizes, shapeOf(pool->ones)))
        if (own != kDynamic)
          size = own;
      inside.bind(pool->ones, inside.splat(elementOf(getElementTypeOrSelf(pool->ones), 1), sizes));
    }
    return Writer::Values{inside.copy(result)};
  };
  // Flax divides narrow sums by counts in f32, and so gives a wider type than that of x.
  Type wide = getElementTypeOrSelf(result);
  return holdsAllOf(wide, getElementTypeOrSelf(x)) &&
         Writer::raise(search.raiser, "avg_pool", attributes, result, [&](Writer &writer) {
           return writer.composite(writer.convert(x, wide), body);
         });
}

} // namespace hlokit::raising
