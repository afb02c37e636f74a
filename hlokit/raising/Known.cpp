#include "hlokit/raising/Known.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/raising/Axes.h"
#include "hlokit/raising/Reading.h"
#include "hlokit/rewrite/Builder.h"

#include <numeric>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr int64_t maxKnownValues = 512, maxIntegers = 1 << 12, maxStoredElements = 1 << 16,
                  maxKnownElements = 1 << 24;

bool isCheap(ArrayRef<int64_t> shape) {
  return !llvm::is_contained(shape, kDynamic) &&
         checkedProduct(shape).value_or(INT64_MAX) <= maxKnownElements;
}

bool isRunnable(Operation *op) {
  if (auto window = dyn_cast<ReduceWindowOp>(op);
      window && !isCheap(joined(window.getWindowDimensions(), shapeOf(op->getResult(0)))))
    return false;
  if (isa<ReduceOp, ReduceWindowOp>(op))
    return recognizeReducer(op->getRegion(0)).has_value();
  return isa<StablehloDialect>(op->getDialect()) &&
         (op->hasTrait<Pointwise>() ||
          isa<ConcatenateOp, ReshapeOp, SliceOp, DynamicSliceOp, GatherOp, PadOp, ReverseOp>(op));
}

/// Runs a copy of the op that has the shapes of these tensors.
std::optional<Tensor> runResized(Operation *op, ArrayRef<Tensor> operands,
                                 ArrayRef<int64_t> shape) {
  Block block;
  for (auto [operand, tensor] : llvm::zip_equal(op->getOperands(), operands))
    block.addArgument(tensorType(operand).clone(tensor.shape), op->getLoc());
  Operation *copy = op->clone();
  block.push_back(copy);
  copy->setOperands(block.getArguments());
  copy->getResult(0).setType(tensorType(op->getResult(0)).clone(shape));
  FailureOr<Tensors> results = evaluate(copy, operands);
  return succeeded(results) ? std::optional(results->front()) : std::nullopt;
}

std::optional<Tensor> runOnRepeated(Operation *op, MutableArrayRef<Tensor> operands) {
  bool isElementwise = op->hasTrait<Pointwise>();
  Dims shape(shapeOf(op->getResult(0)));
  if (isElementwise)
    for (auto [dimension, size] : llvm::enumerate(shape))
      if (llvm::all_of(operands, [&](const Tensor &operand) {
            return operand.rank() == 0 || operand.shape[dimension] == 1;
          }))
        size = 1;
  for (auto [operand, tensor] : llvm::zip_equal(op->getOperands(), operands)) {
    ArrayRef<int64_t> whole = isElementwise && tensor.rank() != 0 ? shape : shapeOf(operand);
    if (!isCheap(whole) || !isCheap(shape))
      return std::nullopt;
    tensor = tensor.broadcast(whole, dimensionRange(0, whole.size())).dense();
  }
  return runResized(op, operands, shape);
}

std::optional<Tensor> counting(Value iota, int64_t dimension) {
  Dims shape(rankOf(iota), 1);
  shape[dimension] = shapeOf(iota)[dimension];
  if (!isCheap(shape))
    return std::nullopt;
  Tensor counts = Tensor::allocate(ElementType::I64, shape);
  std::iota(counts.data<int64_t>(), counts.data<int64_t>() + counts.size(), 0);
  return counts.as(*elementTypeOf(iota.getType()));
}

Tensor rearranged(const Tensor &tensor, ArrayRef<int64_t> kept, int64_t rank) {
  Dims shape(rank, 1), strides(rank, 0);
  for (auto [from, to] : llvm::enumerate(kept))
    if (to != kNoDimension)
      shape[to] = tensor.shape[from], strides[to] = tensor.strides[from];
  return tensor.strided(shape, strides);
}

} // namespace

std::pair<KnownTensors::Frame *, Value> KnownTensors::acrossCall(Frame &frame, Value value) const {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return {frame.caller, frame.call ? frame.call->getOperand(argument.getArgNumber()) : nullptr};
  Operation *op = value.getDefiningOp();
  func::FuncOp callee = reach.calleeOf ? reach.calleeOf(op) : nullptr;
  if (!callee || !callee.getBody().hasOneBlock() || !isa<func::ReturnOp>(callee.front().back()))
    return {};
  std::unique_ptr<Frame> &inner = frame.callees[op];
  if (!inner) {
    inner = std::make_unique<Frame>();
    inner->call = op;
    inner->caller = &frame;
  }
  return {inner.get(), callee.front().back().getOperand(cast<OpResult>(value).getResultNumber())};
}

bool KnownTensors::followsFromConstants(Frame &frame, Value value) {
  if (auto found = frame.isKnown.find(value); found != frame.isKnown.end())
    return found->second;
  auto follows = [&](Value operand) { return followsFromConstants(frame, operand); };
  auto decide = [&] {
    if (++valuesSeen > maxKnownValues || !isOrdinary(value))
      return false;
    if (facts.constantOf(value))
      return true;
    if (auto [other, same] = acrossCall(frame, value); same)
      return followsFromConstants(*other, same);
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumResults() != 1)
      return false;
    if (auto constant = dyn_cast<ConstantOp>(op))
      return isa<DenseElementsAttr>(constant.getValue());
    if (isa<IotaOp, DynamicIotaOp>(op))
      return true;
    if (keptDimensions(op))
      return follows(op->getOperand(0));
    return isRunnable(op) &&
           (reach.computesWithWeights || llvm::none_of(op->getOperands(), weightsIn)) &&
           llvm::all_of(op->getOperands(), follows);
  };
  bool isKnown = decide();
  return frame.isKnown[value] = isKnown;
}

std::optional<Tensor> KnownTensors::of(Value value) {
  return followsFromConstants(outermost, value) ? lookUp(outermost, value) : std::nullopt;
}

std::optional<SmallVector<int64_t>> KnownTensors::integersOf(Value value) {
  if (!isTensorOf(value.getType(), Elements::Integer) || !isCheap(shapeOf(value)) ||
      product(shapeOf(value)) > maxIntegers)
    return std::nullopt;
  std::optional<Tensor> known = of(value);
  if (!known)
    return std::nullopt;
  return SmallVector<int64_t>(
      known->broadcast(shapeOf(value), dimensionRange(0, rankOf(value))).integers());
}

std::optional<Tensor> KnownTensors::lookUp(Frame &frame, Value value) {
  if (!frame.tensors.contains(value)) {
    std::optional<Tensor> found = compute(frame, value);
    frame.tensors[value] = std::move(found);
  }
  return frame.tensors[value];
}

std::optional<Tensor> KnownTensors::compute(Frame &frame, Value value) {
  if (std::optional<double> number = facts.constantOf(value))
    return Tensor::scalar(*elementTypeOf(value.getType()), *number)
        .reshaped(Dims(rankOf(value), 1));
  if (auto [other, same] = acrossCall(frame, value); same)
    return lookUp(*other, same);
  Operation *op = value.getDefiningOp();
  if (auto constant = dyn_cast<ConstantOp>(op))
    return Tensor::fromAttribute(constant.getValue());
  if (auto iota = dyn_cast<IotaOp>(op))
    return counting(value, iota.getIotaDimension());
  if (auto iota = dyn_cast<DynamicIotaOp>(op))
    return counting(value, iota.getIotaDimension());
  if (std::optional<SmallVector<int64_t>> kept = keptDimensions(op)) {
    std::optional<Tensor> operand = lookUp(frame, op->getOperand(0));
    return operand ? std::optional(rearranged(*operand, *kept, rankOf(value))) : std::nullopt;
  }
  Tensors operands;
  for (Value operand : op->getOperands())
    if (std::optional<Tensor> tensor = lookUp(frame, operand))
      operands.push_back(std::move(*tensor));
    else
      return std::nullopt;
  return runOnRepeated(op, operands);
}

ElementsAttr weightsIn(Value value) {
  auto constant = Spread(value).source.getDefiningOp<ConstantOp>();
  ElementsAttr stored = constant ? constant.getValue() : nullptr;
  return stored && stored.size() > maxStoredElements && !stored.isSplat() ? stored : nullptr;
}

std::vector<double> numbersOf(const Tensor &tensor) {
  Tensor exact = tensor.as(ElementType::F64);
  return {exact.data<double>(), exact.data<double>() + exact.size()};
}

Tensor withoutRepeats(Tensor tensor) {
  Dims origin(tensor.rank(), 0);
  for (int64_t dimension = 0; dimension < tensor.rank(); ++dimension) {
    if (tensor.shape[dimension] == 1)
      continue;
    Dims shape = tensor.shape;
    shape[dimension] = 1;
    Tensor first = tensor.sliced(origin, shape);
    if (numbersOf(first.broadcast(tensor.shape, dimensionRange(0, shape.size()))) ==
        numbersOf(tensor))
      tensor = first;
  }
  return tensor;
}

} // namespace hlokit::raising
