#include "hlokit/raising/Pairs.h"

#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/Constants.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr int64_t maxIndices = 4096;

bool makesIndices(Operation *op) {
  return isa<ConstantOp, IotaOp, AddOp, MulOp, ConvertOp, BroadcastInDimOp, ReshapeOp,
             ConcatenateOp>(op);
}

/// Null unless a few small ops compute the indices from constants.
ElementsAttr foldIndices(Value value, int depth = 5) {
  Operation *op = value.getDefiningOp();
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!op || depth < 0 || !makesIndices(op) || !type || !type.hasStaticShape() ||
      llvm::any_of(
          type.getShape(), [](int64_t size) { return size > maxIndices; }) ||
      type.getRank() > 2 || type.getNumElements() > maxIndices)
    return nullptr;
  if (auto constant = dyn_cast<ConstantOp>(op))
    return constant.getValue();
  SmallVector<ElementsAttr> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(foldIndices(operand, depth - 1)))
      return nullptr;
  FailureOr<SmallVector<DenseElementsAttr>> results = evaluateConstants(op, operands);
  return succeeded(results) ? ElementsAttr(results->front()) : nullptr;
}

/// The window that a gather or a scatter reaches, if it indexes one dimension of `whole` in even
/// steps, and `part` has the dimensions of `whole` in their order.
std::optional<Window> indexedWindow(Value whole, Value part, Value startIndices,
                                    ArrayRef<int64_t> indexed, ArrayRef<int64_t> collapsed,
                                    ArrayRef<int64_t> windowDimensions) {
  ArrayRef<int64_t> shape = shapeOf(whole);
  if (indexed.size() != 1 || collapsed != indexed ||
      llvm::is_contained(windowDimensions, indexed[0]) || shapeOf(part).size() != shape.size() ||
      windowDimensions.size() + 1 != shape.size())
    return std::nullopt;
  int64_t along = indexed[0];
  std::optional<SmallVector<int64_t>> indices = integersOf(foldIndices(startIndices));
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
std::optional<int64_t> overwrittenParity(ScatterOp scatter) {
  if (!isOverwrite(scatter) || !isPlainTensor(scatter.getType(0)) ||
      scatter.getType(0) != scatter.getInputs()[0].getType() ||
      !ShapedType::isStaticShape(shapeOf(scatter.getResult(0))))
    return std::nullopt;
  ScatterDimensionNumbersAttr numbers = scatter.getScatterDimensionNumbers();
  Value whole = scatter.getInputs()[0], part = scatter.getUpdates()[0];
  std::optional<Window> window =
      indexedWindow(whole, part, scatter.getScatterIndices(), numbers.getScatterDimsToOperandDims(),
                    numbers.getInsertedWindowDims(), numbers.getUpdateWindowDims());
  if (!window || window->strides.back() != 2 || !isPlainTensor(part.getType()) ||
      shapeOf(whole).back() != 2 * shapeOf(part).back())
    return std::nullopt;
  return window->starts.back();
}

/// A dimension of dynamic size must start at 0; where it ends is left open.
std::optional<Window> dynamicWindow(RealDynamicSliceOp slice) {
  std::optional<SmallVector<int64_t>> starts = integersOf(foldIndices(slice.getStartIndices()));
  std::optional<SmallVector<int64_t>> strides = integersOf(foldIndices(slice.getStrides()));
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

std::optional<Window> windowOf(Operation *op) {
  if (auto slice = dyn_cast<RealDynamicSliceOp>(op))
    return dynamicWindow(slice);
  if (auto slice = dyn_cast<SliceOp>(op))
    return Window{llvm::to_vector(slice.getStartIndices()),
                  llvm::to_vector(slice.getLimitIndices()), llvm::to_vector(slice.getStrides())};
  auto gather = cast<GatherOp>(op);
  GatherDimensionNumbersAttr numbers = gather.getDimensionNumbers();
  return indexedWindow(gather.getOperand(), gather, gather.getStartIndices(),
                       numbers.getStartIndexMap(), numbers.getCollapsedSliceDims(),
                       numbers.getOffsetDims());
}

} // namespace

bool isSlicing(Operation *op) { return isa_and_present<SliceOp, RealDynamicSliceOp, GatherOp>(op); }

SmallVector<Value, 2> interleavedParts(ScatterOp second) {
  auto first = second.getInputs()[0].getDefiningOp<ScatterOp>();
  std::optional<int64_t> firstStart = first ? overwrittenParity(first) : std::nullopt;
  std::optional<int64_t> secondStart = firstStart ? overwrittenParity(second) : std::nullopt;
  if (!secondStart || firstStart == secondStart)
    return {};
  if (*firstStart == 1)
    std::swap(first, second);
  return {first.getUpdates()[0], second.getUpdates()[0]};
}

SmallVector<Term *, 2> complexParts(Formula &formula, Term *number) {
  auto operand = [&](Term *term, unsigned position) {
    Value value = term->op->getOperand(position);
    return shapeOf(value) == shapeOf(term->value) ? formula.lift({value, term->index}) : nullptr;
  };
  auto realOf = [&](Term *term) -> Term * {
    Term *source = term && isa_and_present<ConvertOp>(term->op) ? operand(term, 0) : nullptr;
    return source && source->type() == cast<ComplexType>(term->type()).getElementType() ? source
                                                                                        : nullptr;
  };
  auto isImaginaryUnit = [](Term *term) {
    SplatElementsAttr splat;
    if (!term || !matchPattern(term->value, m_Constant(&splat)))
      return false;
    auto value = splat.getSplatValue<std::complex<APFloat>>();
    return value.real().isZero() && value.imag().isExactlyValue(1);
  };

  SmallVector<Term *, 2> parts;
  if (isa_and_present<ComplexOp>(number->op))
    parts = {operand(number, 0), operand(number, 1)};
  if (Term *product = isa_and_present<AddOp>(number->op) ? operand(number, 1) : nullptr;
      product && isa_and_present<MulOp>(product->op))
    for (unsigned side : {0, 1})
      if (isImaginaryUnit(operand(product, side)))
        parts = {realOf(operand(number, 0)), realOf(operand(product, 1 - side))};
  if (llvm::is_contained(parts, nullptr))
    parts.clear();
  return parts;
}

bool isSameValue(Value a, Value b, int depth) {
  if (a == b)
    return true;
  Operation *left = a.getDefiningOp(), *right = b.getDefiningOp();
  return depth > 0 && left && right && left->getName() == right->getName() &&
         (isLayout(left) || isSlicing(left) || makesIndices(left) || isa<CosineOp, SineOp>(left)) &&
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
  std::optional<Window> first = windowOf(a->op), second = windowOf(b->op);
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
