#include "hlokit/backends/expand/Expansions.h"
#include "hlokit/rewrite/Expression.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::stablehlo;
using hlokit::expr::Expr;

namespace hlokit::targets {
namespace {

template <unsigned kinds>
bool gives(Operation *op) {
  return op->getNumResults() == 1 && isTensorOf(op->getResult(0).getType(), kinds);
}

/// For a formula of an op's first and last operand.
template <Expr (*formula)(Expr, Expr)>
Replacements pointwise(TensorBuilder &builder, Operation *op) {
  expr::ExprScope scope(builder, builder.sizesOf(op->getResult(0)));
  return {formula({scope, op->getOperand(0)}, {scope, op->getOperands().back()}).value};
}

Expr either(Expr a, Expr b) { return a | b; }
Expr both(Expr a, Expr b) { return a & b; }
Expr magnitude(Expr x, Expr) { return select(x < 0, -x, x); }
Expr signOfInteger(Expr x, Expr) { return (x > 0).as(x.element()) - (x < 0).as(x.element()); }

/// The two kinds of remainder agree where both operands have one sign.
Expr remainderOfEqualSigns(Expr x, Expr y) {
  if (isa<FloatType>(x.element())) {
    Expr rest = expr::apply("remainder", {abs(x), abs(y)});
    return select(x < 0, -rest, rest);
  }
  // Every integer has a negative magnitude, but the lowest has no positive one.
  Expr rest = expr::apply("remainder", {min(x, -x), min(y, -y)});
  return select(x < 0, rest, -rest);
}

/// What is left after the remainder is a whole multiple of y. Each estimate of that in f32 is right
/// to 22 bits, so three of them leave nothing.
Expr longDivision(Expr x, Expr y) {
  Type single = x.scope->builder.getF32Type(), wide = x.scope->builder.getI64Type();
  x = x.as(wide), y = y.as(wide);
  Expr rest = x - expr::apply("remainder", {x, y}), divisor = y.as(single);
  Expr quotient = Expr(0).like(x);
  for (int step = 0; step < 3; ++step) {
    Expr estimate = round(rest.as(single) / divisor).as(x.element());
    quotient = quotient + estimate;
    rest = rest - estimate * y;
  }
  return quotient;
}

Expr roundHalvesAway(Expr x, Expr) {
  Expr whole = floor(abs(x));
  Expr rounded = select(abs(x) - whole >= 0.5, whole + 1, whole);
  return select(x < 0, -rounded, rounded);
}

Expr rootOfMagnitude(Expr x, Expr) {
  Expr root = expr::apply("cbrt", {abs(x)});
  return select(x < 0, -root, root);
}

template <typename... Ops>
bool isBoolean(Operation *op) {
  return isa<Ops...>(op) && gives<Elements::Bool>(op);
}

/// Whether i64 holds its result, and i32 may not.
bool givesLong(Operation *op) {
  Type element = tensorType(op->getResult(0)).getElementType();
  return element.isSignlessInteger(64) || element.isUnsignedInteger(32);
}

/// Whether `value` is 0 or 1 by the way in which it was made.
bool isFlag(Value value) {
  while (isa_and_present<BroadcastInDimOp, ReshapeOp, ConvertOp>(value.getDefiningOp()) &&
         !isTensorOf(value.getType(), Elements::Bool))
    value = value.getDefiningOp()->getOperand(0);
  DenseIntElementsAttr constant;
  return isTensorOf(value.getType(), Elements::Bool) ||
         (matchPattern(value, m_Constant(&constant)) &&
          llvm::all_of(constant, [](const APInt &each) { return each.ule(1); }));
}

bool hasFlagOperand(Operation *op) {
  return gives<Elements::Signed>(op) && llvm::any_of(op->getOperands(), isFlag);
}

/// With 0 or 1 on one side, only the lowest bits meet.
Expr commonLowestBit(Expr a, Expr b) {
  auto isOdd = [](Expr x) { return expr::apply("remainder", {x, 2}) != 0; };
  return (isOdd(a) & isOdd(b)).as(a.element());
}
Expr withLowestBit(Expr a, Expr b) { return a + b - commonLowestBit(a, b); }

/// Whether it asks if a converted boolean is below zero, or is not.
bool testsSignOfBoolean(Operation *op) {
  using enum ComparisonDirection;
  ComparisonDirection direction = cast<CompareOp>(op).getComparisonDirection();
  unsigned tested = direction == LT || direction == GE ? 0 : 1;
  auto convert = op->getOperand(tested).getDefiningOp<ConvertOp>();
  Value limit = op->getOperand(1 - tested);
  return direction != EQ && direction != NE && convert &&
         isTensorOf(convert.getOperand().getType(), Elements::Bool) &&
         (matchPattern(limit, m_Zero()) || matchPattern(limit, m_AnyZeroFloat()));
}

Replacements signOfBoolean(TensorBuilder &builder, Operation *op) {
  using enum ComparisonDirection;
  bool holds = llvm::is_contained({GE, LE}, cast<CompareOp>(op).getComparisonDirection());
  return {builder.splat(builder.getBoolAttr(holds), builder.sizesOf(op->getResult(0)))};
}

constexpr NamedExpansion kArithmetic[] = {
    {"boolean_arithmetic", {"stablehlo.compare", testsSignOfBoolean, signOfBoolean}},
    {"boolean_arithmetic", {"", isBoolean<AddOp, MaxOp>, pointwise<either>}},
    {"boolean_arithmetic", {"", isBoolean<MulOp, MinOp>, pointwise<both>}},
    {"cube_root", {"stablehlo.cbrt", gives<Elements::Float>, pointwise<rootOfMagnitude>}},
    {"integer_sign", {"stablehlo.abs", gives<Elements::Signed>, pointwise<magnitude>}},
    {"integer_sign", {"stablehlo.sign", gives<Elements::Signed>, pointwise<signOfInteger>}},
    {"integer_masks", {"stablehlo.and", hasFlagOperand, pointwise<commonLowestBit>}},
    {"integer_masks", {"stablehlo.or", hasFlagOperand, pointwise<withLowestBit>}},
    {"long_division", {"stablehlo.divide", givesLong, pointwise<longDivision>}},
    {"remainder",
     {"stablehlo.remainder", gives<Elements::Signed | Elements::Float>,
      pointwise<remainderOfEqualSigns>}},
    {"round_away", {"stablehlo.round_nearest_afz", nullptr, pointwise<roundHalvesAway>}},
};

} // namespace

ArrayRef<NamedExpansion> arithmeticExpansions() { return kArithmetic; }

} // namespace hlokit::targets
