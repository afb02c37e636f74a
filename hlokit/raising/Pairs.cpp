#include "hlokit/raising/Pairs.h"

#include "hlokit/raising/Known.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// The window that a gather or a scatter reaches, if it indexes one dimension of `whole` in even
/// steps, and `part` has the dimensions of `whole` in their order.
std::optional<Window> indexedWindow(const Facts &facts, Value whole, Value part, Value startIndices,
                                    ArrayRef<int64_t> indexed, ArrayRef<int64_t> collapsed,
                                    ArrayRef<int64_t> windowDimensions) {
  ArrayRef<int64_t> shape = shapeOf(whole);
  if (indexed.size() != 1 || collapsed != indexed ||
      llvm::is_contained(windowDimensions, indexed[0]) || shapeOf(part).size() != shape.size() ||
      windowDimensions.size() + 1 != shape.size())
    return std::nullopt;
  int64_t along = indexed[0];
  std::optional<SmallVector<int64_t>> indices = KnownTensors(facts).integersOf(startIndices);
  if (!indices || indices->empty() ||
      llvm::any_of(*indices, [&](int64_t index) { return index < 0 || index >= shape[along]; }))
    return std::nullopt;

  Window window{SmallVector<int64_t>(shape.size(), 0), llvm::to_vector(shape),
                SmallVector<int64_t>(shape.size(), 1)};
  int64_t stride = indices->size() > 1 ? (*indices)[1] - indices->front() : 1;
  for (auto [number, index] : llvm::enumerate(*indices))
    if (index != indices->front() + stride * int64_t(number))
      return std::nullopt;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(part)))
    if (dimension != along && size != shape[dimension])
      return std::nullopt;
  window.starts[along] = indices->front();
  window.limits[along] = indices->back() + 1;
  window.strides[along] = stride;
  return window;
}

/// Where the scatter starts, if it overwrites every other element of the last dimension.
std::optional<int64_t> overwrittenParity(const Facts &facts, ScatterOp scatter) {
  if (!isOverwrite(scatter) || !isPlainTensor(scatter.getType(0)) ||
      scatter.getType(0) != scatter.getInputs()[0].getType() ||
      !ShapedType::isStaticShape(shapeOf(scatter.getResult(0))))
    return std::nullopt;
  ScatterDimensionNumbersAttr numbers = scatter.getScatterDimensionNumbers();
  Value whole = scatter.getInputs()[0], part = scatter.getUpdates()[0];
  std::optional<Window> window = indexedWindow(
      facts, whole, part, scatter.getScatterIndices(), numbers.getScatterDimsToOperandDims(),
      numbers.getInsertedWindowDims(), numbers.getUpdateWindowDims());
  if (!window || window->strides.back() != 2 || !isPlainTensor(part.getType()) ||
      shapeOf(whole).back() != 2 * shapeOf(part).back())
    return std::nullopt;
  return window->starts.back();
}

/// A dimension of dynamic size must start at 0; where it ends is left open.
std::optional<Window> dynamicWindow(const Facts &facts, RealDynamicSliceOp slice) {
  std::optional<SmallVector<int64_t>> starts =
      KnownTensors(facts).integersOf(slice.getStartIndices());
  std::optional<SmallVector<int64_t>> strides = KnownTensors(facts).integersOf(slice.getStrides());
  if (!starts || !strides)
    return std::nullopt;
  Window window{*starts, {}, *strides};
  for (auto [start, stride, whole, part] :
       llvm::zip(*starts, *strides, shapeOf(slice.getOperand()), shapeOf(slice))) {
    if (ShapedType::isDynamic(whole) || ShapedType::isDynamic(part)
            ? whole != part || start != 0 || stride != 1
            : start < 0 || start > whole || stride < 1 || (whole - start - 1) / stride + 1 < part)
      return std::nullopt;
    window.limits.push_back(ShapedType::isDynamic(part) ? part : start + (part - 1) * stride + 1);
  }
  return window;
}

std::optional<Window> windowOf(const Facts &facts, Operation *op) {
  if (auto slice = dyn_cast<RealDynamicSliceOp>(op))
    return dynamicWindow(facts, slice);
  if (auto slice = dyn_cast<SliceOp>(op))
    return Window{llvm::to_vector(slice.getStartIndices()),
                  llvm::to_vector(slice.getLimitIndices()), llvm::to_vector(slice.getStrides())};
  auto gather = cast<GatherOp>(op);
  GatherDimensionNumbersAttr numbers = gather.getDimensionNumbers();
  return indexedWindow(facts, gather.getOperand(), gather, gather.getStartIndices(),
                       numbers.getStartIndexMap(), numbers.getCollapsedSliceDims(),
                       numbers.getOffsetDims());
}

Value beforeLayoutOps(Value value) {
  for (int steps = 0; steps < 8 && isLayout(value.getDefiningOp()); ++steps)
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

bool isImaginaryUnit(Value value) {
  SplatElementsAttr splat;
  if (!matchPattern(beforeLayoutOps(value), m_Constant(&splat)) ||
      !isa<ComplexType>(splat.getElementType()))
    return false;
  auto number = splat.getSplatValue<std::complex<APFloat>>();
  return number.real().isZero() && number.imag().isExactlyValue(1);
}

/// Of `a + 1j * b`, where a and b are converted to complex numbers.
SmallVector<Value, 2> partsOfSum(AddOp sum) {
  auto realOf = [](Value value) -> Value {
    auto convert = value.getDefiningOp<ConvertOp>();
    auto type = cast<ComplexType>(getElementTypeOrSelf(value));
    return convert && getElementTypeOrSelf(convert.getOperand()) == type.getElementType()
               ? convert.getOperand()
               : Value();
  };
  if (auto product = sum.getRhs().getDefiningOp<MulOp>())
    for (unsigned side : {0, 1})
      if (isImaginaryUnit(product->getOperand(side)))
        return {realOf(sum.getLhs()), realOf(product->getOperand(1 - side))};
  return {};
}

/// b of `Part(1j) * b`; otherwise null.
template <typename Part>
Value timesPartOfUnit(Value value) {
  if (auto product = value.getDefiningOp<MulOp>())
    for (unsigned side : {0, 1})
      if (auto part = beforeLayoutOps(product->getOperand(side)).template getDefiningOp<Part>();
          part && isImaginaryUnit(part.getOperand()))
        return product->getOperand(1 - side);
  return nullptr;
}

/// JAX 0.12 writes `a + 1j * b` as `complex(a + real(t), imag(t))`, with t = `complex(0 * b, 1 *
/// b)`.
SmallVector<Value, 2> withoutExpandedUnit(ComplexOp number) {
  auto sum = number.getLhs().getDefiningOp<AddOp>();
  auto real = sum ? sum.getRhs().getDefiningOp<RealOp>() : nullptr;
  auto imaginary = number.getRhs().getDefiningOp<ImagOp>();
  if (real && imaginary && real.getOperand() == imaginary.getOperand())
    if (auto turned = real.getOperand().getDefiningOp<ComplexOp>())
      if (Value b = timesPartOfUnit<ImagOp>(turned.getRhs());
          b && b == timesPartOfUnit<RealOp>(turned.getLhs()))
        return {sum.getLhs(), b};
  return {number.getLhs(), number.getRhs()};
}

} // namespace

bool isSlicing(Operation *op) { return isa_and_present<SliceOp, RealDynamicSliceOp, GatherOp>(op); }

SmallVector<Value, 2> interleavedParts(const Facts &facts, ScatterOp second) {
  auto first = second.getInputs()[0].getDefiningOp<ScatterOp>();
  std::optional<int64_t> firstStart = first ? overwrittenParity(facts, first) : std::nullopt;
  std::optional<int64_t> secondStart = firstStart ? overwrittenParity(facts, second) : std::nullopt;
  if (!secondStart || firstStart == secondStart)
    return {};
  if (*firstStart == 1)
    std::swap(first, second);
  return {first.getUpdates()[0], second.getUpdates()[0]};
}

SmallVector<Term *, 2> complexParts(Formula &formula, Term *number) {
  SmallVector<Value, 2> parts;
  if (auto made = dyn_cast_if_present<ComplexOp>(number->op))
    parts = withoutExpandedUnit(made);
  else if (auto sum = dyn_cast_if_present<AddOp>(number->op))
    parts = partsOfSum(sum);
  auto fits = [&](Value part) { return part && shapeOf(part) == shapeOf(number->value); };
  if (!llvm::all_of(parts, fits))
    return {};
  return llvm::map_to_vector<2>(parts,
                                [&](Value part) { return formula.lift({part, number->index}); });
}

bool isSameValue(Value a, Value b, int depth) {
  if (a == b)
    return true;
  Operation *left = a.getDefiningOp(), *right = b.getDefiningOp();
  return depth > 0 && left && right && left->getName() == right->getName() &&
         (isLayout(left) || isSlicing(left) ||
          isa<ConstantOp, IotaOp, AddOp, MulOp, ConvertOp, BroadcastInDimOp, ReshapeOp,
              ConcatenateOp, CosineOp, SineOp>(left)) &&
         a.getType() == b.getType() && left->getAttrDictionary() == right->getAttrDictionary() &&
         llvm::equal(left->getOperands(), right->getOperands(),
                     [&](Value x, Value y) { return isSameValue(x, y, depth - 1); });
}

std::optional<Pairs> findPairs(Formula &formula, Term *a, Term *b, Axis half) {
  if (!isSlicing(a->op) || !isSlicing(b->op) || !formula.axes.same(a->index, b->index))
    return std::nullopt;
  Value source = a->op->getOperand(0);
  if (!isSameValue(source, b->op->getOperand(0)) || !isPlainTensor(source.getType()))
    return std::nullopt;
  std::optional<Window> first = windowOf(formula.facts, a->op),
                        second = windowOf(formula.facts, b->op);
  if (!first || !second || first->strides != second->strides)
    return std::nullopt;
  size_t along = llvm::mismatch(first->starts, second->starts).first - first->starts.begin();
  if (along == first->starts.size())
    return std::nullopt;
  int64_t size = shapeOf(a->value)[along];
  int64_t offset =
      std::exchange(second->starts[along], first->starts[along]) - first->starts[along];
  if (first->starts != second->starts)
    return std::nullopt;

  Pairs pairs{{source, a->index}, *first};
  AxisList &dimension = pairs.source.index[along];
  if (offset == size && (first->strides[along] == 1 || size == 1))
    dimension.insert(dimension.begin(), half);
  else if (offset == 1 && first->strides[along] == 2)
    dimension.push_back(half);
  else
    return std::nullopt;
  pairs.window.limits[along] = first->starts[along] + 2 * size;
  pairs.window.strides[along] = 1;
  if (llvm::equal(formula.axes.shape(pairs.source.index), shapeOf(source)))
    pairs.whole = formula.beforeAllWidening(formula.lift(pairs.source));
  return pairs;
}

} // namespace hlokit::raising
