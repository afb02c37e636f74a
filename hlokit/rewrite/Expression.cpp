#include "hlokit/rewrite/Expression.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hlokit::expr {

Value ExprScope::constant(TypedAttr element) {
  Value &value = constants[element];
  if (!value)
    value = builder.splat(element, sizes);
  return value;
}

Type Expr::element() const { return getElementTypeOrSelf(value); }

Expr Expr::like(const Expr &other) const {
  if (value)
    return *this;
  Type type = other.element();
  if (type.isInteger())
    return other.withBits(APInt(type.getIntOrFloatBitWidth(), static_cast<uint64_t>(number)));
  return {*other.scope, other.scope->constant(FloatAttr::get(type, number))};
}

Expr Expr::withBits(const APInt &bits) const {
  return {*scope, scope->constant(IntegerAttr::get(element(), bits))};
}

Expr Expr::as(Type element) const { return {*scope, scope->builder.convert(value, element)}; }

Expr Expr::bitcast(Type element) const {
  Type type = stablehlo::tensorOf(stablehlo::extentsOf(value), element);
  return {*scope, scope->builder.emit<stablehlo::BitcastConvertOp>(type, value)};
}

Expr apply(StringRef mnemonic, ArrayRef<Expr> operands) {
  const Expr &typed = operands.front().value ? operands.front() : operands.back();
  TensorBuilder &builder = typed.scope->builder;
  OperationState state(builder.getLoc(), ("stablehlo." + mnemonic).str());
  for (const Expr &operand : operands)
    state.addOperands(operand.like(typed).value);
  if (failed(state.name.getInterface<InferTypeOpInterface>()->inferReturnTypes(
          builder.getContext(), state.location, state.operands, builder.getDictionaryAttr({}),
          nullptr, {}, state.types)))
    state.types.assign({typed.value.getType()}); // The verifier then refuses the op.
  return {*typed.scope, static_cast<OpBuilder &>(builder).create(state)->getResult(0)};
}

Expr compare(stablehlo::ComparisonDirection direction, Expr a, Expr b) {
  return {*a.scope,
          a.scope->builder.emit<stablehlo::CompareOp>(a.value, b.like(a).value, direction)};
}

Expr select(Expr condition, Expr onTrue, Expr onFalse) {
  return apply("select", {condition, onTrue.like(onFalse), onFalse.like(onTrue)});
}

Expr Polynomial::operator()(Expr x) const {
  ArrayRef<double> coefficients = x.isDouble() ? forDouble : forSingle;
  Expr offset = origin == 0 ? x : x - origin;
  Expr sum = coefficients.front();
  for (double coefficient : coefficients.drop_front())
    sum = sum * offset + coefficient;
  return sum;
}

} // namespace hlokit::expr
