#include "hlokit/catalogue/Rows.h"
#include "hlokit/raising/structural/Matchers.h"
#include "hlokit/raising/structural/ZeroPoint.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::raising {
namespace {

/// The ops between some integers and the floats that a scale multiplies.
struct Conversion {
  Value q;
  /// An add or a subtract, whose second operand may be a zero point.
  Operation *shift = nullptr;
  /// Static reshapes and transposes of the floats, the last first.
  SmallVector<Operation *, 2> moves = {};
  /// The values on the way, the last first.
  SmallVector<Value, 4> passed = {};
  /// What the integers are first converted to.
  Type firstFloat = nullptr;
};

std::optional<Conversion> readConversion(Value value) {
  constexpr int maxSteps = 8;
  Conversion found;
  for (int step = 0; step < maxSteps; ++step) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<ConvertOp, SubtractOp, AddOp, ReshapeOp, TransposeOp>(op))
      return std::nullopt;
    Value operand = op->getOperand(0);
    found.passed.push_back(value);
    if (isa<SubtractOp, AddOp>(op)) {
      if (found.shift || !found.moves.empty())
        return std::nullopt;
      found.shift = op;
    } else if (!isa<ConvertOp>(op)) {
      found.moves.push_back(op);
    } else if (isTensorOf(operand.getType(), Elements::Integer)) {
      found.q = operand;
      found.firstFloat = getElementTypeOrSelf(value);
      return found;
    } else if (beforeWidening(value) == value) {
      return std::nullopt;
    }
    value = operand;
  }
  return std::nullopt;
}

/// How many bits the integers have, as far as their type or a mask shows.
int64_t bitsOf(const Facts &facts, Value q) {
  q = beforeWidening(q);
  int64_t bits = elementBits(getElementTypeOrSelf(q));
  for (int step = 0; step < 4 && isLayout(q.getDefiningOp()); ++step)
    q = q.getDefiningOp()->getOperand(0);
  auto masked = q.getDefiningOp<AndOp>();
  std::optional<double> mask = masked ? facts.constantOf(masked.getRhs()) : std::nullopt;
  return mask > 0 ? std::min<int64_t>(bits, llvm::bit_width(uint64_t(*mask))) : bits;
}

/// Moves a subtraction of integers that cannot overflow into the conversion.
void takeIntegerShift(const Facts &facts, Conversion &conversion) {
  auto difference = conversion.q.getDefiningOp<SubtractOp>();
  if (!difference || conversion.shift || !conversion.moves.empty())
    return;
  int64_t own = bitsOf(facts, difference.getLhs()),
          room = elementBits(difference.getType().getElementType());
  std::optional<ZeroPoint> zero = ZeroPoint::read(facts, difference.getRhs());
  if (!zero || !isTensorOf(difference.getType(), Elements::Signed) ||
      (room < 32 && std::exp2(own) + std::max(-zero->least, zero->most) >= std::exp2(room - 1)))
    return;
  conversion.shift = difference;
  conversion.passed.push_back(conversion.q);
  conversion.q = difference.getLhs();
}

std::optional<ZeroPoint> zeroPointOf(const Facts &facts, Operation *shift) {
  std::optional<ZeroPoint> zero =
      shift ? ZeroPoint::read(facts, shift->getOperand(1)) : ZeroPoint();
  if (!zero || !isa_and_present<AddOp>(shift))
    return zero;
  return zero->isUniform() ? std::optional(ZeroPoint(-zero->least)) : std::nullopt;
}

/// Positions and counts are converted and scaled too. Quantized numbers have few bits, or are the
/// sums of products of such, or are a given tensor with scales of its own.
bool isQuantized(const Facts &facts, const Conversion &conversion, bool hasOwnScales) {
  Value source = Spread(conversion.q).source;
  if (facts.constantOf(source) || isa_and_present<IotaOp, DynamicIotaOp>(source.getDefiningOp()) ||
      !isTensorOf(beforeWidening(conversion.q).getType(), Elements::Integer))
    return false;
  bool isGiven = isa<BlockArgument>(conversion.q) || conversion.q.getDefiningOp<ConstantOp>();
  return bitsOf(facts, conversion.q) <= 16 ||
         (isGiven && hasOwnScales && Spread(conversion.q).freedom() > 1) ||
         (!conversion.shift &&
          isa_and_present<DotGeneralOp, ConvolutionOp>(source.getDefiningOp()));
}

/// Whether one scale serves several elements, as it does not in a product of two tensors.
bool isShared(const Facts &facts, Value scale) {
  Value source = scale;
  for (int step = 0; step < 8; ++step)
    if (Operation *op = source.getDefiningOp(); isLayout(op) || isa_and_present<ConvertOp>(op))
      source = op->getOperand(0);
  if (facts.constantOf(scale))
    return true;
  if (tensorType(scale).hasStaticShape() && tensorType(source).hasStaticShape())
    return tensorType(source).getNumElements() < tensorType(scale).getNumElements();
  return Spread(scale).freedom() < rankOf(scale) - llvm::count(shapeOf(scale), 1);
}

Value moved(Writer &writer, Value q, ArrayRef<Operation *> moves) {
  for (Operation *op : llvm::reverse(moves)) {
    Type type = tensorType(op->getResult(0)).clone(getElementTypeOrSelf(q));
    auto transpose = dyn_cast<TransposeOp>(op);
    q = transpose ? Value(writer.emit<TransposeOp>(type, q, transpose.getPermutation()))
                  : writer.emit<ReshapeOp>(type, q);
  }
  return q;
}

bool raiseScaled(Search &search, Operation *op, unsigned side) {
  const Facts &facts = search.facts();
  Value result = op->getResult(0), scale = op->getOperand(1 - side);
  std::optional<Conversion> conversion = readConversion(op->getOperand(side));
  if (!conversion || !isShared(facts, scale))
    return false;
  takeIntegerShift(facts, *conversion);
  if (!isQuantized(facts, *conversion, isa<MulOp>(op) && !facts.constantOf(scale)))
    return false;
  std::optional<ZeroPoint> zero = zeroPointOf(facts, conversion->shift);
  if (!zero)
    return search.raiser.refuse("dequantize", "its zero point may not be a whole number");
  Value q = beforeWidening(conversion->q);
  Type real = getElementTypeOrSelf(result);
  int64_t digits = cast<FloatType>(conversion->firstFloat).getFPMantissaWidth();
  if (bitsOf(facts, q) > digits && (conversion->shift || conversion->firstFloat != real))
    return search.raiser.refuse("dequantize", "it rounds the integers on the way");
  if (isa<DivOp>(op) && elementBits(real) < 32 && !facts.constantOf(scale))
    return search.raiser.refuse("dequantize", "the inverse of its divisor may not fit its type");

  int64_t rank = rankOf(result);
  return Writer::raise(search.raiser, "dequantize", {}, result, [&](Writer &writer) {
    Value factor = writeScale(writer, facts, Spread(scale), rank);
    if (std::optional<double> divisor = facts.constantOf(scale); divisor && isa<DivOp>(op))
      factor = writer.number(real, 1 / *divisor, rank);
    else if (isa<DivOp>(op))
      factor = writer.emit<DivOp>(writer.splat(elementOf(real, 1), writer.sizesOf(factor)), factor);
    Type storage = storageFor(getElementTypeOrSelf(q), zero->least, zero->most);
    return writer.composite(
        {moved(writer, q, conversion->moves), factor, zero->write(writer, storage, rank)},
        [&](Writer &inside, ValueRange arguments) {
          catalogue::Rows all(inside, inside.sizesOf(arguments[0]), {});
          Expr steps = all.of(arguments[0]).as(real);
          steps = steps - all.spread(inside.convert(arguments[2], real));
          steps = all.of(inside.restate(conversion->passed, steps.value));
          return Writer::Values{(steps * all.spread(arguments[1])).value};
        });
  });
}

} // namespace

bool mayEndDequantize(Operation *op) {
  return isa<MulOp, DivOp>(op) && (readConversion(op->getOperand(0)) ||
                                   (isa<MulOp>(op) && readConversion(op->getOperand(1))));
}

bool raiseDequantize(Search &search, Operation *anchor) {
  return isFloatTensor(anchor->getResult(0)) && isPlainTensor(anchor->getResult(0).getType()) &&
         (raiseScaled(search, anchor, 0) || (isa<MulOp>(anchor) && raiseScaled(search, anchor, 1)));
}

} // namespace hlokit::raising
