#include "hlokit/raising/structural/Levels.h"

#include "hlokit/rewrite/Expression.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::kInfinity;

namespace hlokit::raising {
namespace {

/// `where(x >= low, x, low)`, in any of its forms.
std::optional<Clip> readChosenBound(const Facts &facts, SelectOp op) {
  using enum ComparisonDirection;
  auto test = op.getPred().getDefiningOp<CompareOp>();
  if (!test || llvm::is_contained({EQ, NE}, test.getComparisonDirection()))
    return std::nullopt;
  Value x = test.getLhs();
  bool keepsIfTrue = op.getOnTrue() == x;
  std::optional<double> bound = facts.constantOf(test.getRhs());
  if (!bound || (!keepsIfTrue && op.getOnFalse() != x) ||
      facts.constantOf(keepsIfTrue ? op.getOnFalse() : op.getOnTrue()) != bound)
    return std::nullopt;
  return llvm::is_contained({GE, GT}, test.getComparisonDirection()) == keepsIfTrue
             ? Clip{x, *bound, kInfinity}
             : Clip{x, -kInfinity, *bound};
}

} // namespace

std::optional<Clip> Clip::read(const Facts &facts, Operation *op) {
  if (auto choice = dyn_cast_if_present<SelectOp>(op))
    return readChosenBound(facts, choice);
  if (auto clamp = dyn_cast_if_present<ClampOp>(op)) {
    std::optional<double> low = facts.constantOf(clamp.getMin());
    std::optional<double> high = facts.constantOf(clamp.getMax());
    return low && high && *low <= *high ? std::optional(Clip{clamp.getOperand(), *low, *high})
                                        : std::nullopt;
  }
  if (!isa_and_present<MaxOp, MinOp>(op))
    return std::nullopt;
  bool isFirstFixed = facts.constantOf(op->getOperand(0)).has_value();
  std::optional<double> bound = facts.constantOf(op->getOperand(isFirstFixed ? 0 : 1));
  Value x = op->getOperand(isFirstFixed ? 1 : 0);
  if (!bound || std::isnan(*bound))
    return std::nullopt;
  return isa<MaxOp>(op) ? Clip{x, *bound, kInfinity} : Clip{x, -kInfinity, *bound};
}

bool Levels::isPacked() const {
  return !isFloatTensor(value) && elementBits(getElementTypeOrSelf(value)) <= 16;
}

bool Levels::shift(const Facts &facts, Operation *op) {
  if (zero || isPacked() || isTensorOf(value.getType(), Elements::Unsigned) ||
      (isa<SubtractOp>(op) && op->getOperand(0) != value))
    return false;
  std::optional<ZeroPoint> added = ZeroPoint::read(facts, otherOperand(op, value));
  if (!added || (!added->isUniform() && (isa<SubtractOp>(op) || isClipped)))
    return false;
  zero = isa<SubtractOp>(op) ? ZeroPoint(-added->least) : added;
  low += zero->least, high += zero->least;
  return true;
}

// A float beyond the range of an integer type has no defined conversion, and XLA saturates.
bool Levels::convert(Type type) {
  Type own = getElementTypeOrSelf(value);
  if (isa<FloatType>(type))
    return isa<FloatType>(own) && holdsAllOf(type, own);
  if (!(elementKind(type) & Elements::Integer))
    return false;
  auto [least, most] = rangeOf(type);
  if (least <= low && high <= most)
    return isa<FloatType>(own) || elementBits(type) < elementBits(own);
  if (!isa<FloatType>(own) || elementBits(type) > 16)
    return isa<FloatType>(own) && !type.isUnsignedInteger();
  low = std::clamp(low, least, most), high = std::clamp(high, least, most);
  return true;
}

bool Levels::advance(const Facts &facts, Operation *op) {
  if (std::optional<Clip> clip = Clip::read(facts, op)) {
    if (clip->operand != value || clip->low != std::rint(clip->low) ||
        clip->high != std::rint(clip->high))
      return false;
    low = std::clamp(low, clip->low, clip->high), high = std::clamp(high, clip->low, clip->high);
    isClipped = true;
  } else if (isa<AddOp, SubtractOp>(op)) {
    if (!shift(facts, op))
      return false;
    if (auto real = dyn_cast<FloatType>(getElementTypeOrSelf(value)))
      exactUpTo = std::exp2(real.getFPMantissaWidth());
  } else if (!isa<ConvertOp>(op) || !convert(getElementTypeOrSelf(op->getResult(0)))) {
    return false;
  }
  passed.push_back(std::exchange(value, op->getResult(0)));
  return true;
}

} // namespace hlokit::raising
