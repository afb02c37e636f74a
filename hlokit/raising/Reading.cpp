#include "hlokit/raising/Reading.h"

#include "hlokit/raising/Axes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {

bool isOrdinary(Value value) {
  return isTensorOf(value.getType(), Elements::Plain) && !tensorType(value).getEncoding() &&
         !llvm::is_contained(shapeOf(value), 0);
}

bool isFloatTensor(Value value) { return isTensorOf(value.getType(), Elements::Float); }

int64_t rankOf(Value value) { return shapeOf(value).size(); }

std::optional<SmallVector<int64_t>> keptDimensions(Operation *op) {
  std::optional<Factors> factors = isLayout(op) ? factorsOf(op) : std::nullopt;
  if (!factors)
    return std::nullopt;
  SmallVector<int64_t> kept;
  ArrayRef<Factors::OfDimension> result = factors->results[0];
  for (const Factors::OfDimension &dimension : factors->operands[0]) {
    const auto *same = llvm::find(result, dimension);
    if (!dimension.empty() && same == result.end())
      return std::nullopt;
    kept.push_back(dimension.empty() ? kNoDimension : same - result.begin());
  }
  return kept;
}

Spread::Spread(Value value) {
  for (auto [dimension, size] : llvm::enumerate(shapeOf(value)))
    dimensions.push_back(size == 1 ? kNoDimension : dimension);
  continueAt(value);
}

void Spread::continueAt(Value operand) {
  constexpr int maxSteps = 16;
  source = operand;
  for (int step = 0; step < maxSteps; ++step) {
    Operation *op = source.getDefiningOp();
    if (isa_and_present<ConvertOp>(op)) {
      converts.insert(converts.begin(), getElementTypeOrSelf(source));
    } else if (std::optional<SmallVector<int64_t>> kept = keptDimensions(op)) {
      for (int64_t &dimension : *kept)
        if (dimension != kNoDimension)
          dimension = dimensions[dimension];
      dimensions = std::move(*kept);
    } else {
      return;
    }
    source = op->getOperand(0);
  }
}

std::pair<double, double> rangeOf(Type integer) {
  double count = std::exp2(integer.getIntOrFloatBitWidth());
  double least = integer.isUnsignedInteger() || integer.isInteger(1) ? 0 : -count / 2;
  return {least, least + count - 1};
}

Value beforeWidening(Value value) {
  while (auto convert = value.getDefiningOp<ConvertOp>()) {
    Value narrow = convert.getOperand();
    if (isFloatTensor(narrow) != isFloatTensor(value) ||
        !holdsAllOf(getElementTypeOrSelf(value), getElementTypeOrSelf(narrow)))
      break;
    value = narrow;
  }
  return value;
}

bool countsAlong(Value value, int64_t dimension) {
  Spread spread(value);
  auto holdsPositions = [](Type type) { return isa<IntegerType>(type) && elementBits(type) >= 32; };
  if (!holdsPositions(getElementTypeOrSelf(spread.source)) ||
      !llvm::all_of(spread.converts, holdsPositions))
    return false;
  Operation *op = spread.source.getDefiningOp();
  if (auto iota = dyn_cast_if_present<IotaOp>(op))
    return spread.dimensions[iota.getIotaDimension()] == dimension;
  if (auto iota = dyn_cast_if_present<DynamicIotaOp>(op))
    return spread.dimensions[iota.getIotaDimension()] == dimension;
  auto constant = dyn_cast_if_present<ConstantOp>(op);
  auto stored = constant ? dyn_cast<DenseIntElementsAttr>(constant.getValue()) : nullptr;
  if (!stored || !spread.variesAlong(dimension))
    return false;
  ArrayRef<int64_t> shape =
      shapeOf(spread.source)
          .drop_front(llvm::find(spread.dimensions, dimension) - spread.dimensions.begin());
  int64_t stride = ShapedType::getNumElements(shape.drop_front()), at = 0;
  return llvm::all_of(stored,
                      [&](const APInt &number) { return number == at++ / stride % shape[0]; });
}

CompareOp equalityIn(Value value) {
  constexpr int maxSteps = 6;
  Operation *op = value.getDefiningOp();
  for (int step = 0; step < maxSteps && (isa_and_present<ConvertOp>(op) || isLayout(op)); ++step)
    op = op->getOperand(0).getDefiningOp();
  auto compare = dyn_cast_if_present<CompareOp>(op);
  return compare && compare.getComparisonDirection() == ComparisonDirection::EQ ? compare : nullptr;
}

Value otherOperand(Operation *op, Value known) {
  return op->getOperand(op->getOperand(0) == known ? 1 : 0);
}

std::optional<SmallVector<double, 2>> runChoices(const Facts &facts, Region &region,
                                                 ArrayRef<double> arguments) {
  llvm::SmallDenseMap<Value, double, 32> numbers;
  for (auto [argument, number] : llvm::zip_equal(region.getArguments(), arguments))
    numbers[argument] = number;
  SmallVector<double, 2> read;
  for (Operation &op : region.front()) {
    read.clear();
    for (Value operand : op.getOperands()) {
      std::optional<double> fixed = facts.constantOf(operand);
      if (fixed ? std::abs(*fixed) > 0 && !isTensorOf(operand.getType(), Elements::Bool)
                : !numbers.contains(operand))
        return std::nullopt;
      read.push_back(fixed ? *fixed : numbers[operand]);
    }
    if (isa<ReturnOp, ConstantOp>(op))
      continue;
    using enum Kind;
    Kind kind = pointwiseKind(&op);
    if (!llvm::is_contained({Compare, Select, Maximum, Minimum}, kind) &&
        !(llvm::is_contained({Not, And, Or}, kind) &&
          isTensorOf(op.getResult(0).getType(), Elements::Bool)))
      return std::nullopt;
    read.resize(3);
    numbers[op.getResult(0)] = apply(kind, &op, read[0], read[1], read[2]);
  }
  return read;
}

bool holdsInEachOrder(function_ref<bool(double, double, double, double)> test) {
  constexpr double values[] = {-2, -1, 0, 2, 3, 6, 7};
  for (double a : values)
    for (double b : values)
      for (auto [i, j] : {std::pair(1, 5), {5, 1}, {0, 5}, {5, 0}})
        if (!test(a, b, i, j))
          return false;
  return true;
}

} // namespace hlokit::raising
