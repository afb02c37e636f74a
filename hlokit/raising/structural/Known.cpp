#include "hlokit/raising/structural/Known.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/raising/Axes.h"
#include "hlokit/raising/structural/Reading.h"
#include "hlokit/rewrite/Builder.h"

#include <numeric>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

constexpr int64_t maxKnownOps = 512, maxStoredElements = 1 << 16, maxKnownElements = 1 << 24;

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
          isa<ConcatenateOp, ReshapeOp, SliceOp, PadOp, ReverseOp>(op));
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

std::optional<Tensor> KnownTensors::of(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumResults() != 1 || !isOrdinary(value) || known.size() > maxKnownOps)
    return std::nullopt;
  if (known.try_emplace(value).second) {
    std::optional<Tensor> found = compute(op);
    known[value] = std::move(found);
  }
  return known[value];
}

std::optional<Tensor> KnownTensors::compute(Operation *op) {
  Value value = op->getResult(0);
  if (std::optional<double> number = facts.constantOf(value))
    return Tensor::scalar(*elementTypeOf(value.getType()), *number)
        .reshaped(Dims(rankOf(value), 1));
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    if (!isa<DenseElementsAttr>(constant.getValue()))
      return std::nullopt;

    return Tensor::fromAttribute(constant.getValue());
  }
  if (auto iota = dyn_cast<IotaOp>(op))
    return counting(value, iota.getIotaDimension());
  if (auto iota = dyn_cast<DynamicIotaOp>(op))
    return counting(value, iota.getIotaDimension());
  if (std::optional<SmallVector<int64_t>> kept = keptDimensions(op)) {
    std::optional<Tensor> operand = of(op->getOperand(0));

    return operand ? std::optional(rearranged(*operand, *kept, rankOf(value))) : std::nullopt;
  }
  if (!isRunnable(op) || llvm::any_of(op->getOperands(), weightsIn))
    return std::nullopt;
  Tensors operands;
  for (Value operand : op->getOperands())
    if (std::optional<Tensor> tensor = of(operand))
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
