#include "hlokit/catalogue/Rows.h"
#include "hlokit/raising/structural/Levels.h"
#include "hlokit/raising/structural/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

// One rounding error in `x / scale` can move a result by a whole step. So the decomposition scales
// x exactly as the program does. Where it cannot, or where the program scales in 16 bits and thus
// far from the definition, the scaling stays outside and the composite's scale is 1.

namespace hlokit::raising {
namespace {

constexpr int maxLevelSteps = 10;

/// How the numbers that are rounded come from x.
struct Scaling {
  enum Form { Outside, Quotient, TimesInverse, TimesConstant };

  Value x;
  Form form = Outside;
  std::optional<Spread> scale = std::nullopt;
  /// Of `TimesConstant`.
  double factor = 1;
};

Scaling readScaling(const Facts &facts, Value scaled) {
  Operation *op = scaled.getDefiningOp();
  if (!isa_and_present<DivOp, MulOp>(op) || elementBits(getElementTypeOrSelf(scaled)) < 32)
    return {scaled};
  if (isa<DivOp>(op))
    return {op->getOperand(0), Scaling::Quotient, Spread(op->getOperand(1))};
  for (Value factor : llvm::reverse(op->getOperands())) {
    Value x = otherOperand(op, factor);
    if (std::optional<double> number = facts.constantOf(factor);
        number && std::isnormal(float(1 / *number)))
      return {x, Scaling::TimesConstant, std::nullopt, *number};
    Spread spread(factor);
    auto inverse = spread.source.getDefiningOp<DivOp>();
    if (inverse && facts.constantOf(inverse.getLhs()) == 1 && spread.converts.size() <= 1 &&
        isFloatTensor(inverse) && elementBits(getElementTypeOrSelf(inverse.getType())) >= 32) {
      spread.converts.clear();
      spread.continueAt(inverse.getRhs());
      return {x, Scaling::TimesInverse, spread};
    }
  }
  return {scaled};
}

/// The scale of which `factor` is the rounded inverse. If the program goes on to dequantize, it
/// spells that number out.
double scaleFor(const Facts &facts, double factor, Value quantized) {
  for (int step = 0; step < 6 && !quantized.use_empty(); ++step) {
    Operation *user = *quantized.user_begin();
    if (!isa<ConvertOp, SubtractOp, ReshapeOp, MulOp>(user))
      break;
    std::optional<double> scale =
        isa<MulOp>(user) ? facts.constantOf(otherOperand(user, quantized)) : std::nullopt;
    if (scale && std::abs(*scale * factor - 1) < 0x1p-22)
      return *scale;
    quantized = user->getResult(0);
  }
  return 1 / factor;
}

Expr scaleInside(Writer &inside, catalogue::Rows &all, const Scaling &scaling, ValueRange arguments,
                 double stated) {
  Expr x = all.of(arguments[0]);
  if (scaling.form == Scaling::Outside || scaling.form == Scaling::Quotient)
    return x / all.spread(arguments[1]);
  catalogue::Rows few(inside, inside.sizesOf(arguments[1]), {});
  Expr scale = few.of(arguments[1]), inverse = 1 / scale;
  // Not every float is the inverse of another.
  if (scaling.form == Scaling::TimesConstant &&
      (scale.isDouble() ? 1 / stated : 1 / float(stated)) != scaling.factor)
    inverse = select(scale == stated, scaling.factor, inverse);
  return x * all.spread(inverse.as(x.element()).value);
}

/// Rounding to a wide type or to none is common, as for coordinates. It is taken for quantization
/// only with a scale, and with the levels of a few bits.
bool isQuantization(const Levels &levels, bool isScaled) {
  if (!levels.isBounded() || levels.low >= levels.high ||
      std::max(-levels.low, levels.high) >= levels.exactUpTo)
    return false;
  if (levels.isPacked())
    return isScaled || levels.isClipped;
  return isScaled && levels.high >= 1 && levels.high < 0x1p16 &&
         llvm::has_single_bit(uint64_t(levels.high + 1)) &&
         (levels.low == 0 ? levels.zero || levels.high == 15 || levels.high == 255
                          : levels.low == -levels.high || levels.low == -levels.high - 1);
}

/// The longest run of steps after the rounding that is a quantization.
std::optional<Levels> followLevels(const Facts &facts, Levels levels, bool isScaled) {
  std::optional<Levels> longest;
  for (int step = 0; step < maxLevelSteps; ++step) {
    if (isQuantization(levels, isScaled))
      longest = levels;
    Value value = levels.value;
    if (llvm::none_of(value.getUsers(), [&](Operation *op) { return levels.advance(facts, op); }))
      break;
  }
  return longest;
}

} // namespace

bool mayStartQuantize(Operation *op) { return isa<RoundNearestEvenOp, RoundOp>(op); }

bool raiseQuantize(Search &search, Operation *anchor) {
  const Facts &facts = search.facts();
  Levels start{anchor->getResult(0)};
  Value scaled = anchor->getOperand(0);
  // Rounding keeps the order of numbers, so a clip before it is one after it.
  while (std::optional<Clip> clip = Clip::read(facts, scaled.getDefiningOp())) {
    start.low = std::max(start.low, std::rint(clip->low));
    start.high = std::min(start.high, std::rint(clip->high));
    start.isClipped = true;
    start.passed.push_back(std::exchange(scaled, clip->operand));
    if (start.low >= start.high)
      return false;
  }
  Operation *before = beforeWidening(scaled).getDefiningOp();
  if (isa_and_present<AddOp>(before))
    before = before->getOperand(0).getDefiningOp();
  std::optional<Levels> levels = followLevels(facts, start, isa_and_present<DivOp, MulOp>(before));
  if (!levels || !isPlainTensor(scaled.getType()))
    return false;
  if (isa<RoundOp>(anchor))
    return search.raiser.refuse("quantize", "it rounds a half away from zero, and not to even");

  Scaling scaling = readScaling(facts, scaled);
  if (scaling.form != Scaling::Outside)
    levels->passed.push_back(scaled);
  double stated = scaleFor(facts, scaling.factor, levels->value);
  ZeroPoint zero = levels->zero.value_or(ZeroPoint());
  Type real = getElementTypeOrSelf(scaled);
  Type storage = storageFor(getElementTypeOrSelf(levels->value), std::min(zero.least, levels->low),
                            std::max(zero.most, levels->high));
  int64_t rank = rankOf(scaled);
  Builder builder(anchor);
  NamedAttribute range[] = {{"min", builder.getI64IntegerAttr(levels->low)},
                            {"max", builder.getI64IntegerAttr(levels->high)}};
  auto body = [&](Writer &inside, ValueRange arguments) {
    catalogue::Rows all(inside, inside.sizesOf(arguments[0]), {});
    auto restated = [&](Expr each) { return all.of(inside.restate(levels->passed, each.value)); };
    Expr steps = restated(round(scaleInside(inside, all, scaling, arguments, stated)));
    if (elementBits(real) < 32)
      steps = steps.as(inside.getF32Type());
    steps = steps + all.spread(inside.convert(arguments[2], steps.element()));
    return Writer::Values{restated(min(max(steps, levels->low), levels->high).as(storage)).value};
  };
  return Writer::raise(search.raiser, "quantize", range, levels->value, [&](Writer &writer) {
    Value scale = scaling.scale
                      ? writeScale(writer, facts, *scaling.scale, rank)
                      : writer.number(real, scaling.form == Scaling::Outside ? 1 : stated, rank);
    return writer.composite({scaling.x, scale, zero.write(writer, storage, rank)}, body);
  });
}

} // namespace hlokit::raising
