#include "hlokit/raising/DynamicSizes.h"

#include "hlokit/raising/Axes.h"
#include "hlokit/raising/Scalar.h"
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
  if (isLayout(op) || (isExact && isa<ConvertOp>(op)))
    return parts[0];
  if (isExact && isa<AddOp, SubtractOp, MulOp>(op))
    return isa<MulOp>(op) ? parts[0] * parts[1]
                          : parts[0] + (isa<AddOp>(op) ? parts[1] : -parts[1]);
  return llvm::hash_combine(op->getName(), op->getPropertiesAsAttribute(),
                            getElementTypeOrSelf(size), llvm::hash_combine_range(parts)) |
         1;
}

} // namespace

SizeFingerprint fingerprintOf(Value size) {
  int budget = 200;
  return evaluateSize(size, budget);
}

Value givenSize(Value tensor, size_t dimension) {
  Operation *op = tensor.getDefiningOp();
  if (!isa_and_present<DynamicBroadcastInDimOp, DynamicReshapeOp>(op))
    return nullptr;
  Value shape = op->getOperand(1);
  while (shape.getDefiningOp<ConvertOp>() && holdsAnySize(shape))
    shape = shape.getDefiningOp()->getOperand(0);
  auto joined = shape.getDefiningOp<ConcatenateOp>();
  for (Value part : joined ? ValueRange(joined.getInputs()) : ValueRange(shape)) {
    if (!tensorType(part).hasStaticShape() || !holdsAnySize(part))
      return nullptr;
    size_t count = tensorType(part).getNumElements();
    if (dimension < count)
      return count == 1 ? part : nullptr;
    dimension -= count;
  }
  return nullptr;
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
