#include "hlokit/raising/structural/ZeroPoint.h"

#include "hlokit/raising/Known.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// Whether floats come from a rounding, as a zero point does that is chosen at run time.
bool isRounded(const Facts &facts, Value value, int depth = 5) {
  if (std::optional<double> number = facts.constantOf(value))
    return *number == std::rint(*number);
  Operation *op = Spread(value).source.getDefiningOp();
  return isa_and_present<RoundNearestEvenOp, RoundOp, FloorOp, CeilOp>(op) ||
         (depth > 0 && isa_and_present<AddOp, SubtractOp, NegOp, MaxOp, MinOp, ClampOp>(op) &&
          llvm::all_of(op->getOperands(),
                       [&](Value operand) { return isRounded(facts, operand, depth - 1); }));
}

} // namespace

std::optional<ZeroPoint> ZeroPoint::read(const Facts &facts, Value value) {
  ZeroPoint zero;
  zero.known = KnownTensors(facts).of(value);
  if (zero.known) {
    std::vector<double> numbers = numbersOf(*zero.known);
    if (!llvm::all_of(numbers, [](double n) { return n == std::rint(n) && std::abs(n) < 0x1p24; }))
      return std::nullopt;
    zero.least = *llvm::min_element(numbers);
    zero.most = *llvm::max_element(numbers);
    return zero;
  }
  Spread &spread = zero.spread.emplace(value);
  if (isFloatTensor(spread.source) && spread.converts.empty() && isRounded(facts, value)) {
    std::tie(zero.least, zero.most) = rangeOf(IntegerType::get(value.getContext(), 64));
    return zero;
  }
  // Only the converts after the last one to an integer type are part of the arithmetic.
  auto isInteger = [](Type type) { return bool(elementKind(type) & Elements::Integer); };
  Type type = getElementTypeOrSelf(spread.source);
  size_t kept = 0;
  for (auto [number, next] : llvm::enumerate(spread.converts))
    if (isInteger(next) && !(isInteger(type) && kept == number && holdsAllOf(next, type)))
      type = next, kept = number + 1;
  auto isExact = [&](Type next) { return holdsAllOf(next, type) || elementBits(next) >= 32; };
  if (!isInteger(type) || !llvm::all_of(llvm::drop_begin(spread.converts, kept), isExact))
    return std::nullopt;
  spread.converts.truncate(kept);
  std::tie(zero.least, zero.most) = rangeOf(type);
  return zero;
}

Value ZeroPoint::write(Writer &writer, Type type, int64_t rank) const {
  if (isUniform())
    return writer.number(type, least, rank);
  if (known)
    return writer.emit<ConstantOp>(
        Attribute(known->as(*elementTypeOf(type)).toAttribute(writer.getContext())));
  return writer.convert(writer.arrange(*spread, rank), type);
}

Type storageFor(Type preferred, double least, double most) {
  auto holds = [&](Type type) {
    return type.isInteger() && rangeOf(type).first <= least && most <= rangeOf(type).second;
  };
  if (holds(preferred))
    return preferred;
  for (unsigned bits : {8, 16, 32})
    for (auto signedness : {IntegerType::Signless, IntegerType::Unsigned})
      if (Type type = IntegerType::get(preferred.getContext(), bits, signedness); holds(type))
        return type;
  return IntegerType::get(preferred.getContext(), 64);
}

Value writeScale(Writer &writer, const Facts &facts, const Spread &scale, int64_t rank) {
  std::optional<double> number = facts.constantOf(scale.source);
  if (!number)
    return writer.arrange(scale, rank);
  Type type = getElementTypeOrSelf(scale.source);
  Tensor converted = Tensor::scalar(*elementTypeOf(type), *number);
  for (Type next : scale.converts)
    converted = converted.as(*elementTypeOf(type = next));
  return writer.number(type, numbersOf(converted)[0], rank);
}

} // namespace hlokit::raising
