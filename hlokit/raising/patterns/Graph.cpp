#include "hlokit/raising/patterns/Graph.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/chlo/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::patterns {
namespace {

ArrayRef<int64_t> shapeOf(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

DimensionMap identityOf(Value value) {
  DimensionMap map;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(value)))
    map.push_back(size == 1 ? kNoDimension : static_cast<int64_t>(dimension));
  return map;
}

std::optional<DimensionMap> mapOfReshape(Value operand, Value result) {
  DimensionMap map = identityOf(operand), targets = identityOf(result);
  llvm::erase(targets, kNoDimension);
  auto target = targets.begin();
  for (auto [size, dimension] : llvm::zip(shapeOf(operand), map)) {
    if (size == 1)
      continue;
    if (target == targets.end() || shapeOf(result)[*target] != size)
      return std::nullopt;
    dimension = *target++;
  }
  return target == targets.end() ? std::optional(map) : std::nullopt;
}

/// Where the dimensions of the first operand go, if the op only rearranges it.
std::optional<DimensionMap> rearrangementOf(Operation *op) {
  if (isa<BroadcastInDimOp, DynamicBroadcastInDimOp>(op))
    return DimensionMap(op->getAttrOfType<DenseI64ArrayAttr>("broadcast_dimensions").asArrayRef());
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    DimensionMap map(transpose.getPermutation().size());
    for (auto [to, from] : llvm::enumerate(transpose.getPermutation()))
      map[from] = to;
    return map;
  }
  bool changesNothing = isa<ConvertOp>(op) && op->getOperandTypes()[0] == op->getResultTypes()[0];
  if (changesNothing || isa<ReshapeOp, DynamicReshapeOp>(op))
    return mapOfReshape(op->getOperand(0), op->getResult(0));
  return std::nullopt;
}

} // namespace

Operation *Place::outermostOp() const {
  Operation *op = value.getDefiningOp();
  for (const Frame *outer = frame; outer; outer = outer->caller)
    op = outer->call;
  return op;
}

Step stepOf(Operation *op) {
  Step step{meaningOf(op), op->getOperands()};
  if (isa<chlo::SquareOp>(op))
    step = {MulOp::getOperationName(), {op->getOperand(0), op->getOperand(0)}};
  if (isa<DynamicIotaOp>(op))
    step = {IotaOp::getOperationName(), {}};
  if (isa<DynamicReshapeOp>(op))
    step = {ReshapeOp::getOperationName(), {op->getOperand(0)}};
  return step;
}

std::optional<Source> Graph::stepBack(const Source &source) {
  constexpr int kDeepestCall = 16;
  auto [value, frame] = source.place;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (!frame || !isa<func::FuncOp>(argument.getOwner()->getParentOp()))
      return std::nullopt;
    return Source{{frame->call->getOperand(argument.getArgNumber()), frame->caller},
                  source.dimensions};
  }
  Operation *op = value.getDefiningOp();
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    int depth = frame ? frame->depth + 1 : 1;
    if (!callee || !callee.getBody().hasOneBlock() || depth > kDeepestCall)
      return std::nullopt;
    Frame &inner = frames[{op, frame}] = {call, frame, depth};
    unsigned number = cast<OpResult>(value).getResultNumber();
    return Source{{callee.front().getTerminator()->getOperand(number), &inner}, source.dimensions};
  }
  std::optional<DimensionMap> map = rearrangementOf(op);
  if (!map)
    return std::nullopt;
  for (auto [size, dimension] : llvm::zip(shapeOf(op->getOperand(0)), *map))
    dimension = size == 1 ? kNoDimension : source.dimensions[dimension];
  return Source{{op->getOperand(0), frame}, *map};
}

SmallVector<Source, 4> Graph::sourcesOf(Place place) {
  constexpr size_t kLongest = 64;
  SmallVector<Source, 4> sources{{place, identityOf(place.value)}};
  while (sources.size() < kLongest)
    if (std::optional<Source> behind = stepBack(sources.back()))
      sources.push_back(std::move(*behind));
    else
      break;
  return sources;
}

} // namespace hlokit::patterns
