// Ops that give back a value that is already there, or a constant whatever their operands are.

#include "hlokit/transforms/simplify/Identities.h"

#include "hlokit/analysis/Uses.h"
#include "hlokit/transforms/shapes/Sizes.h"
#include "hlokit/transforms/simplify/Folder.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

OpFoldResult onlyIf(bool condition, Value value) { return condition ? value : OpFoldResult(); }

/// Every bit of a static result set to `bit`.
OpFoldResult allBits(Operation *op, bool bit) {
  Value result = op->getResult(0);
  if (!hasStaticShape(result) || !holds(result, Elements::Bool | Elements::Integer))
    return {};
  unsigned width = tensorType(result).getElementTypeBitWidth();
  return DenseElementsAttr::get(tensorType(result),
                                bit ? APInt::getAllOnes(width) : APInt::getZero(width));
}

bool isExtreme(const llvm::APSInt &number, bool highest) {
  auto extreme = highest ? llvm::APSInt::getMaxValue : llvm::APSInt::getMinValue;
  return number == extreme(number.getBitWidth(), number.isUnsigned());
}

// Floats have no absorbing value, and `x - x` is not 0, because of NaN and infinity.
OpFoldResult binaryIdentity(Operation *op) {
  Value left = op->getOperand(0), right = op->getOperand(1);
  for (int turn = 0; turn <= int(op->hasTrait<OpTrait::IsCommutative>()); ++turn) {
    if (isNeutral(op, right))
      return left;
    if (isAbsorbing(op, right))
      return right;
    std::swap(left, right);
  }
  if (!isa<AndOp, MaxOp, MinOp, OrOp, SubtractOp, XorOp>(op) || !isSameValue(left, right))
    return {};
  return isa<SubtractOp, XorOp>(op) ? allBits(op, false) : left;
}

OpFoldResult compareIdentity(CompareOp op) {
  using enum ComparisonDirection;
  ComparisonDirection direction = op.getComparisonDirection();
  if (isSameValue(op.getLhs(), op.getRhs())) {
    bool isStrict = direction == LT || direction == GT;
    // A NaN is not equal to itself, but neither is it less or greater.
    if (isStrict || comparesIntegers(op))
      return allBits(op, !isStrict && direction != NE);
  }
  std::optional<llvm::APSInt> right = integerOf(op.getRhs());
  if (!right || !comparesIntegers(op))
    return {};
  if (direction == EQ || direction == NE)
    return onlyIf(holds(op.getLhs(), Elements::Bool) && right->isOne() == (direction == EQ),
                  op.getLhs());
  return isExtreme(*right, /*highest=*/direction == GT || direction == LE)
             ? allBits(op, direction == GE || direction == LE)
             : OpFoldResult();
}

OpFoldResult selectIdentity(SelectOp op) {
  if (std::optional<llvm::APSInt> condition = integerOf(op.getPred()))
    return condition->isOne() ? op.getOnTrue() : op.getOnFalse();
  if (isSameValue(op.getOnTrue(), op.getOnFalse()))
    return op.getOnTrue();
  auto yes = integerOf(op.getOnTrue()), no = integerOf(op.getOnFalse());
  return onlyIf(yes && no && yes->isOne() && no->isZero(), op.getPred());
}

OpFoldResult complexIdentity(ComplexOp op) {
  auto real = producer<RealOp>(op.getLhs());
  auto imaginary = producer<ImagOp>(op.getRhs());
  return real && imaginary ? onlyIf(real.getOperand() == imaginary.getOperand(), real.getOperand())
                           : OpFoldResult();
}

OpFoldResult tupleIdentity(TupleOp op) {
  Value whole;
  for (auto [index, member] : llvm::enumerate(op.getVal())) {
    auto part = producer<GetTupleElementOp>(member);
    if (!part || part.getIndex() != index || (whole && whole != part.getOperand()))
      return {};
    whole = part.getOperand();
  }
  return whole;
}

/// An operand of the op that made the first operand, if that is an `Inner`.
template <typename Inner>
OpFoldResult undo(Operation *op, unsigned number = 0) {
  auto inner = producer<Inner>(op->getOperand(0));
  return inner ? inner->getOperand(number) : OpFoldResult();
}

/// The caller checks that the type is the same, which is all that it takes for most layout ops.
OpFoldResult candidateFor(Operation *op) {
  Value first = op->getNumOperands() ? op->getOperand(0) : Value();
  auto isZero = [](int64_t amount) { return amount == 0; };
  return llvm::TypeSwitch<Operation *, OpFoldResult>(op)
      .Case<AddOp, AndOp, DivOp, MaxOp, MinOp, MulOp, OrOp, PowOp, ShiftLeftOp,
            ShiftRightArithmeticOp, ShiftRightLogicalOp, SubtractOp, XorOp>(binaryIdentity)
      .Case<BitcastConvertOp, BroadcastOp, ConvertOp, ReshapeOp>([&](auto) { return first; })
      .Case<DynamicSliceOp, SliceOp>([&](auto) { return onlyIf(hasStaticShape(first), first); })
      .Case([&](BroadcastInDimOp op) {
        return onlyIf(llvm::is_sorted(op.getBroadcastDimensions()), first);
      })
      .Case([&](TransposeOp op) { return onlyIf(llvm::is_sorted(op.getPermutation()), first); })
      .Case([&](ReverseOp op) {
        auto isUnit = [&](int64_t dimension) { return shapeOf(first)[dimension] == 1; };
        return onlyIf(llvm::all_of(op.getDimensions(), isUnit), first);
      })
      .Case([&](PadOp op) {
        return onlyIf(llvm::all_of(op.getEdgePaddingLow(), isZero) &&
                          llvm::all_of(op.getEdgePaddingHigh(), isZero) &&
                          llvm::all_of(op.getInteriorPadding(), isZero),
                      first);
      })
      .Case([&](ConcatenateOp) { return onlyIf(op->getNumOperands() == 1, first); })
      .Case([&](DynamicUpdateSliceOp op) {
        return elementCount(op.getUpdate()) == 0 ? first
                                                 : onlyIf(hasStaticShape(first), op.getUpdate());
      })
      .Case([&](SetDimensionSizeOp op) {
        std::optional<llvm::APSInt> size = integerOf(op.getSize());
        return onlyIf(size && *size == shapeOf(first)[op.getDimension()], first);
      })
      .Case([&](GetDimensionSizeOp) { return shapes::foldSizes(op); })
      .Case([&](IotaOp op) {
        return shapeOf(op)[op.getIotaDimension()] == 1 ? allBits(op, false) : OpFoldResult();
      })
      .Case<NegOp, NotOp>([]<typename OpType>(OpType op) { return undo<OpType>(op); })
      .Case<AbsOp, CeilOp, FloorOp, RoundNearestEvenOp, RoundOp>(
          [&]<typename OpType>(OpType) { return onlyIf(bool(producer<OpType>(first)), first); })
      .Case([&](RealOp) { return holds(first, Elements::Float) ? first : undo<ComplexOp>(op); })
      .Case([&](ImagOp) { return undo<ComplexOp>(op, 1); })
      .Case([&](GetTupleElementOp op) { return undo<TupleOp>(op, op.getIndex()); })
      .Case<CompareOp>(compareIdentity)
      .Case<ComplexOp>(complexIdentity)
      .Case<SelectOp>(selectIdentity)
      .Case<TupleOp>(tupleIdentity)
      .Default(OpFoldResult());
}

Value takeIdentity(Operation *op, RuleBuilder &builder) {
  OpFoldResult found = foldIdentity(op);
  if (auto constant = dyn_cast_if_present<Attribute>(found))
    return builder.emit<ConstantOp>(constant);
  return dyn_cast_if_present<Value>(found);
}

} // namespace

bool isNeutral(Operation *op, Value right) {
  SplatElementsAttr splat = splatOf(right);
  if (splat && holds(right, Elements::Float)) {
    APFloat number = splat.getSplatValue<APFloat>();
    if (isa<AddOp, SubtractOp>(op))
      return number.isZero() && number.isNegative() == isa<AddOp>(op);
    if (isa<MaxOp, MinOp>(op))
      return number.isInfinity() && number.isNegative() == isa<MaxOp>(op);
    return isa<DivOp, MulOp, PowOp>(op) && number.isExactlyValue(1);
  }
  std::optional<llvm::APSInt> number = splat ? integerOf(right) : std::nullopt;
  if (!number)
    return false;
  if (isa<MaxOp, MinOp>(op))
    return isExtreme(*number, /*highest=*/isa<MinOp>(op));
  if (isa<DivOp, MulOp, PowOp>(op))
    return number->isOne();
  return isa<AndOp>(op) ? number->isAllOnes() : number->isZero();
}

bool isAbsorbing(Operation *op, Value right) {
  std::optional<llvm::APSInt> number =
      isa<AndOp, MaxOp, MinOp, MulOp, OrOp>(op) ? integerOf(right) : std::nullopt;
  if (!number)
    return false;
  if (isa<MaxOp, MinOp>(op))
    return isExtreme(*number, /*highest=*/isa<MaxOp>(op));
  return isa<OrOp>(op) ? number->isAllOnes() : number->isZero();
}

DenseElementsAttr emptyConstant(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !llvm::is_contained(type.getShape(), 0) || !type.hasStaticShape() ||
      !holds(value, Elements::Plain))
    return nullptr;
  return DenseElementsAttr::get(type, ArrayRef<Attribute>());
}

OpFoldResult foldIdentity(Operation *op) {
  Value result = op->getResult(0);
  if (DenseElementsAttr empty = emptyConstant(result))
    if (!isConstant(op) && op->getNumRegions() == 0 && isTransparent(op))
      return empty;
  OpFoldResult found = candidateFor(op);
  auto value = dyn_cast_if_present<Value>(found);
  return value && value.getType() != result.getType() ? OpFoldResult() : found;
}

void addIdentityRules(RuleSet &rules) { rules.addForAll(takeIdentity); }

} // namespace hlokit::simplify
