#include "hlokit/transforms/simplify/Zeros.h"

#include "hlokit/analysis/Reducers.h"
#include "hlokit/chlo/Ops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

/// Whether -0 and 0 give the same result, which is not -0.
bool forgetsSign(Operation *op) {
  return isa<AbsOp, CosineOp, ExpOp, Exp2Op, LogOp, Log2Op, LogisticOp, chlo::SquareOp>(op) ||
         (isa<MulOp>(op) && op->getOperand(0) == op->getOperand(1));
}

bool isNeverNegativeZero(Value value, int depth = 6) {
  if (SplatElementsAttr splat = splatOf(value))
    return !splat.getSplatValue<APFloat>().isNegZero();
  Operation *op = producer(value);
  if (!op || depth == 0)
    return false;
  auto recurse = [&](Value operand) { return isNeverNegativeZero(operand, depth - 1); };
  if (isa<ConvertOp>(op))
    return holds(op->getOperand(0), Elements::Bool | Elements::Integer);
  // A sum is -0 only if all its terms are.
  if (isa<AddOp>(op))
    return llvm::any_of(op->getOperands(), recurse);
  if (isa<SqrtOp, SubtractOp>(op))
    return recurse(op->getOperand(0));
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return recognizeReducer(reduce.getBody()) == Reducer::Add &&
           holds(op->getOperand(1), Elements::Float) && recurse(op->getOperand(1));
  if (movesElements(op))
    return movedOperands(op).size() <= 2 && llvm::all_of(movedOperands(op), recurse);
  return forgetsSign(op) || isa<IotaOp>(op);
}

bool isEntry(func::FuncOp function, const SimplifySettings &settings) {
  if (!function || !function.isPublic())
    return false;
  if (settings.calledFunctions)
    return !settings.calledFunctions->contains(function.getSymNameAttr());
  return function.getName() == "main" || (!function->getPrevNode() && !function->getNextNode());
}

enum class SignUse { Ignored, PassedOn, Shown };

/// What becomes of the sign of a zero. It is passed on if it can change only that of another zero.
SignUse signUseOf(OpOperand &use, const SimplifySettings &settings) {
  Operation *op = use.getOwner();
  if (op->hasTrait<OpTrait::IsTerminator>())
    return isEntry(dyn_cast<func::FuncOp>(op->getParentOp()), settings) ? SignUse::Ignored
                                                                        : SignUse::Shown;
  if (auto compare = dyn_cast<CompareOp>(op))
    return compare.getCompareType() == ComparisonType::TOTALORDER ? SignUse::Shown
                                                                  : SignUse::Ignored;
  if (forgetsSign(op) || isa<IsFiniteOp, GetDimensionSizeOp>(op) ||
      (isa<ConvertOp>(op) && holds(op->getResult(0), Elements::Bool | Elements::Integer)))
    return SignUse::Ignored;
  if (isa<AddOp, SubtractOp>(op))
    if (SplatElementsAttr other = splatOf(op->getOperand(1 - use.getOperandNumber())))
      if (!other.getSplatValue<APFloat>().isZero())
        return SignUse::Ignored;
  auto reduce = dyn_cast<ReduceOp>(op);
  bool passes = movesElements(op) || (reduce && recognizeReducer(reduce.getBody())) ||
                (isa<DivOp>(op) && use.getOperandNumber() == 0) ||
                isa<AddOp, CeilOp, ClampOp, ConvertOp, ConvolutionOp, DotGeneralOp, Expm1Op,
                    FloorOp, FmaOp, Log1pOp, MaxOp, MinOp, MulOp, NegOp, SignOp, SineOp, SqrtOp,
                    SubtractOp, TanhOp, chlo::ErfOp>(op);
  return passes && holds(op->getResult(0), Elements::Float) ? SignUse::PassedOn : SignUse::Shown;
}

bool isSignUnseen(Value value, const SimplifySettings &settings) {
  // Keeps the search local, and so the pass linear.
  int usesLeft = 200;
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : Value(reached[next]).getUses()) {
      SignUse kind = signUseOf(use, settings);
      if (kind == SignUse::Shown || --usesLeft == 0)
        return false;
      if (kind == SignUse::PassedOn)
        reached.insert(use.getOwner()->getResult(0));
    }
  return true;
}

} // namespace

bool mayDropZero(Value sum, Value x, Value zero, const SimplifySettings &settings) {
  SplatElementsAttr splat = splatOf(zero);
  return splat && holds(zero, Elements::Float) && splat.getSplatValue<APFloat>().isZero() &&
         (isNeverNegativeZero(x) || (settings.mayDropZeroSigns && isSignUnseen(sum, settings)));
}

} // namespace hlokit::simplify
