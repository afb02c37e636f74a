#include "hlokit/raising/Sizes.h"

#include "hlokit/ir/Constants.h"
#include "hlokit/raising/Axes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

bool isSingle(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && llvm::all_of(type.getShape(), [](int64_t size) { return size == 1; });
}

bool holdsAnySize(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isInteger() && type.getIntOrFloatBitWidth() >= 32;
}

SizeFingerprint ofDimension(Value tensor, uint64_t dimension) {
  return llvm::hash_combine(tensor, dimension) | 1;
}

SizeFingerprint evaluateSize(Value size, int &budget) {
  Operation *op = size.getDefiningOp();
  if (auto measured = dyn_cast_if_present<GetDimensionSizeOp>(op))
    return ofDimension(measured.getOperand(), measured.getDimension());
  std::optional<double> number = constantOf(size);
  if (number && !isa<FloatType>(getElementTypeOrSelf(size)))
    return int64_t(*number);
  if (!op || --budget < 0 || op->getNumOperands() == 0 ||
      !llvm::all_of(op->getOperands(), isSingle) || !(isLayout(op) || op->hasTrait<Pointwise>()) ||
      op->getNumRegions() != 0)
    return hash_value(size) | 1;

  auto parts = llvm::map_to_vector(op->getOperands(),
                                   [&](Value part) { return evaluateSize(part, budget); });
  bool isExact = holdsAnySize(size) && llvm::all_of(op->getOperands(), holdsAnySize);
  if (isLayout(op) || (isExact && passesSizesOn(op)))
    return parts[0];
  if (isExact && isa<AddOp, SubtractOp, MulOp>(op))
    return isa<MulOp>(op) ? parts[0] * parts[1]
                          : parts[0] + (isa<AddOp>(op) ? parts[1] : -parts[1]);
  return llvm::hash_combine(op->getName(), op->getPropertiesAsAttribute(),
                            getElementTypeOrSelf(size), llvm::hash_combine_range(parts)) |
         1;
}

/// The tensor that a list has its entry `index` from, or null. The index becomes one into that.
Value partHolding(Value list, int64_t &index) {
  while (list.getDefiningOp<ConvertOp>() && passesSizesOn(list.getDefiningOp()))
    list = list.getDefiningOp()->getOperand(0);
  auto joint = list.getDefiningOp<ConcatenateOp>();
  if (!joint)
    return list;
  for (Value part : joint.getInputs()) {
    if (!tensorType(part).hasStaticShape())
      break;
    if (index < tensorType(part).getNumElements())
      return part;
    index -= tensorType(part).getNumElements();
  }
  return nullptr;
}

} // namespace

SizeFingerprint fingerprintOf(Value size) {
  int budget = 200;
  return evaluateSize(size, budget);
}

bool passesSizesOn(Operation *op) {
  return isa_and_present<ReshapeOp, BroadcastInDimOp, ConvertOp>(op) &&
         holdsAnySize(op->getResult(0)) && holdsAnySize(op->getOperand(0));
}

Value shapeOperandOf(Operation *op) {
  return isa_and_present<DynamicBroadcastInDimOp, DynamicReshapeOp, DynamicIotaOp>(op)
             ? op->getOperands().back()
             : nullptr;
}

ListEntry::ListEntry(const Facts &facts, Value list, int64_t index) {
  Value part = partHolding(list, index);
  if (!part)
    return;
  if (std::optional<double> splat = facts.constantOf(part))
    number = *splat;
  else if (std::optional<SmallVector<int64_t>> numbers = constantIntegers(part))
    number = (*numbers)[index];
  else if (isSingle(part))
    value = part;
}

Value givenSize(Value tensor, int64_t dimension) {
  Value shape = shapeOperandOf(tensor.getDefiningOp());
  Value size = shape ? partHolding(shape, dimension) : nullptr;
  return size && isSingle(size) && holdsAnySize(size) ? size : nullptr;
}

SmallVector<SizeFingerprint> fingerprintsOf(Value tensor, size_t dimension, size_t mostTensors) {
  llvm::SmallSetVector<Value, 16> tied;
  tied.insert(tensor);
  auto tie = [&](Operation *op) {
    if (op && op->hasTrait<Pointwise>() && op->getBlock() == tensor.getParentBlock())
      for (Value other :
           llvm::concat<Value>(ValueRange(op->getOperands()), ValueRange(op->getResults())))
        if (tied.size() < mostTensors && isa<RankedTensorType>(other.getType()) &&
            shapeOf(other).size() == shapeOf(tensor).size())
          tied.insert(other);
  };
  SmallVector<SizeFingerprint> found;
  for (size_t next = 0; next < tied.size(); ++next) {
    Value each = tied[next];
    found.push_back(ofDimension(each, dimension));
    if (Value size = givenSize(each, dimension))
      found.push_back(fingerprintOf(size));
    tie(each.getDefiningOp());
    for (auto [number, user] : llvm::zip(llvm::seq(mostTensors), each.getUsers()))
      tie(user);
  }
  return found;
}

} // namespace hlokit::raising
