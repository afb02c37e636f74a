#include "hlokit/ir/Families.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

RankedTensorType withElement(Value like, Type element) {
  return tensorOf(extentsOf(like), element);
}

Type booleanType(Value anchor) { return IntegerType::get(anchor.getContext(), 1); }

LogicalResult inferRealPart(Value operand, SmallVectorImpl<Type> &types) {
  auto complex = dyn_cast<ComplexType>(getElementTypeOrSelf(operand));
  types.push_back(complex ? withElement(operand, complex.getElementType()) : operand.getType());
  return success();
}

LogicalResult checkScalarOrSameShape(const Rules &rules, Constraint constraint, StringRef what,
                                     Value value, Type reference) {
  if (tensorType(value).getRank() == 0 || haveCompatibleShapes(value.getType(), reference))
    return success();
  return rules.broken(constraint, what, " must be a scalar or have the shape of ", reference,
                      ", but is ", value.getType());
}

LogicalResult verifyQuantizedAdd(AddOp op) {
  Rules rules(op);
  SmallVector<Type, 3> types{op.getLhs().getType(), op.getRhs().getType(), op.getType()};
  if (!llvm::all_of(types, isQuantized))
    return rules.broken("C2", "the operands and the result must all be quantized, but are ", types);
  HLOKIT_TRY(rules.sameShape("C1", "the operands and the result", types));
  auto result = cast<quant::QuantizedType>(op.getType().getElementType());
  auto resultAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(result);
  bool anyPerAxis = false;
  for (auto [operand, sameAxis] : {std::pair{types[0], "C6"}, std::pair{types[1], "C7"}}) {
    auto element = cast<quant::QuantizedType>(getElementTypeOrSelf(operand));
    if (element.getStorageType() != result.getStorageType())
      return rules.broken("C3", "the storage types must be equal, but are those of ", types);
    if (element.getExpressedType() != result.getExpressedType())
      return rules.broken("C4", "the expressed types must be equal, but are those of ", types);
    auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element);
    anyPerAxis |= static_cast<bool>(perAxis);
    if (perAxis && resultAxis &&
        perAxis.getQuantizedDimension() != resultAxis.getQuantizedDimension())
      return rules.broken(sameAxis, "an operand is quantized along dimension ",
                          perAxis.getQuantizedDimension(), ", but the result along ",
                          resultAxis.getQuantizedDimension());
  }
  if (anyPerAxis != static_cast<bool>(resultAxis))
    return rules.broken("C5", "the result must be per-axis quantized exactly if an operand is, ",
                        "but the types are ", types);
  return success();
}

LogicalResult verifySameShapeAsOperand(Operation *op) {
  return Rules(op).resultShape("C1", op->getResult(0).getType(), extentsOf(op->getOperand(0)));
}

} // namespace

LogicalResult inferSameType(const Rules &rules, ValueRange operands, SmallVectorImpl<Type> &types) {
  TypeRange given = operands.getTypes();
  if (llvm::all_equal(given)) {
    types.push_back(given.front());
    return success();
  }
  HLOKIT_TRY(rules.sameBaselineElement("C1", "the operands", given));
  FailureOr<Extents> extents = rules.sameShape("C1", "the operands", given);
  HLOKIT_TRY(extents);
  types.push_back(tensorOf(*extents, getElementTypeOrSelf(given.front())));
  return success();
}

LogicalResult verifySameType(Operation *op) {
  Rules rules(op);
  SmallVector<Type, 1> types;
  HLOKIT_TRY(inferSameType(rules, op->getOperands(), types));
  return rules.resultTypes("C1", "C1", op->getResultTypes(), types);
}

LogicalResult AbsOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  return inferRealPart(op.getOperand(), types);
}
LogicalResult AbsOp::verify() { return verifyInferredTypes(*this, "C1", "C2"); }

LogicalResult RealOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  return inferRealPart(op.getOperand(), types);
}
LogicalResult RealOp::verify() { return verifyInferredTypes(*this, "C1", "C2"); }

LogicalResult ImagOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  return inferRealPart(op.getOperand(), types);
}
LogicalResult ImagOp::verify() { return verifyInferredTypes(*this, "C1", "C2"); }

LogicalResult IsFiniteOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  types.push_back(withElement(op.getX(), booleanType(op.getX())));
  return success();
}
LogicalResult IsFiniteOp::verify() { return verifyInferredTypes(*this, "C1", "C1"); }

LogicalResult AddOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  TypeRange given = op.getOperands().getTypes();
  if (!llvm::all_of(given, isQuantized))
    return inferSameType(rules, op.getOperands(), types);
  FailureOr<Extents> extents = rules.sameShape("C1", "the operands", given);
  HLOKIT_TRY(extents);
  Type finest = elementKind(given[0]) == Elements::PerAxis ? given[0] : given[1];
  if (elementKind(finest) != Elements::PerAxis)
    finest = given[0];
  types.push_back(tensorOf(*extents, getElementTypeOrSelf(finest)));
  return success();
}
LogicalResult AddOp::verify() {
  bool quantized = llvm::any_of(getOperandTypes(), isQuantized) || isQuantized(getType());
  return quantized ? verifyQuantizedAdd(*this) : verifySameType(*this);
}

LogicalResult ComplexOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  HLOKIT_TRY(inferSameType(rules, op.getOperands(), types));
  auto parts = cast<RankedTensorType>(types.back());
  if (!isa<FloatType>(parts.getElementType()) ||
      !elementKind(ComplexType::get(parts.getElementType())))
    return rules.broken("I1", "the parts must be f16, bf16, f32 or f64, but are ",
                        parts.getElementType());
  types.back() = tensorOf(extentsOf(parts), ComplexType::get(parts.getElementType()));
  return success();
}
LogicalResult ComplexOp::verify() { return verifyInferredTypes(*this, "C2", "C3"); }

ParseResult parseComplexType(OpAsmParser &parser, Type &lhs, Type &rhs, Type &result) {
  SMLoc location = parser.getCurrentLocation();
  HLOKIT_TRY(parser.parseType(result));
  if (auto function = dyn_cast<FunctionType>(result))
    return assignFunctionType(parser, location, function, {&lhs, &rhs, &result});
  if (!isTensorOf(result, Elements::Complex))
    return parser.emitError(location, "needs a tensor of complex numbers, but has ") << result;
  auto tensor = cast<RankedTensorType>(result);
  lhs = rhs = tensor.clone(cast<ComplexType>(tensor.getElementType()).getElementType());
  return success();
}

void printComplexType(OpAsmPrinter &printer, Operation *op, Type lhs, Type rhs, Type result) {
  auto tensor = cast<RankedTensorType>(result);
  Type parts = tensor.clone(cast<ComplexType>(tensor.getElementType()).getElementType());
  if (lhs == parts && rhs == parts)
    printer.printType(result);
  else
    printer.printFunctionalType(op);
}

void CompareOp::build(OpBuilder &builder, OperationState &state, Value lhs, Value rhs,
                      ComparisonDirection direction, ComparisonType order) {
  MLIRContext *context = builder.getContext();
  build(builder, state, lhs, rhs, ComparisonDirectionAttr::get(context, direction),
        order == ComparisonType::NOTYPE ? nullptr : ComparisonTypeAttr::get(context, order));
}

LogicalResult CompareOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  TypeRange given = op.getOperands().getTypes();
  HLOKIT_TRY(rules.sameBaselineElement("C1", "the operands", given));
  FailureOr<Extents> extents = rules.sameShape("C2", "the operands", given);
  HLOKIT_TRY(extents);
  types.push_back(tensorOf(*extents, booleanType(op.getLhs())));
  return success();
}

// C3 is not checked: stored programs pair any compare_type with any element type.
LogicalResult CompareOp::verify() { return verifyInferredTypes(*this, "C2", "C2"); }

LogicalResult SelectOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  SmallVector<Type, 2> choices{op.getOnTrue().getType(), op.getOnFalse().getType()};
  HLOKIT_TRY(rules.sameBaselineElement("C2", "on_true and on_false", choices));
  FailureOr<Extents> extents = rules.sameShape("C2", "on_true and on_false", choices);
  HLOKIT_TRY(extents);
  types.push_back(tensorOf(*extents, getElementTypeOrSelf(choices[0])));
  return checkScalarOrSameShape(rules, "C1", "pred", op.getPred(), types.back());
}
LogicalResult SelectOp::verify() { return verifyInferredTypes(*this, "C2", "C2"); }

ParseResult parseSelectType(OpAsmParser &parser, Type &pred, Type &onTrue, Type &onFalse,
                            Type &result) {
  SMLoc location = parser.getCurrentLocation();
  HLOKIT_TRY(parser.parseType(pred));
  if (auto function = dyn_cast<FunctionType>(pred))
    return assignFunctionType(parser, location, function, {&pred, &onTrue, &onFalse, &result});
  HLOKIT_TRY(failure(parser.parseComma() || parser.parseType(result)));
  onTrue = onFalse = result;
  return success();
}

void printSelectType(OpAsmPrinter &printer, Operation *op, Type pred, Type onTrue, Type onFalse,
                     Type result) {
  if (onTrue == result && onFalse == result)
    printer << pred << ", " << result;
  else
    printer.printFunctionalType(op);
}

LogicalResult ClampOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  Type type = op.getOperand().getType();
  HLOKIT_TRY(checkScalarOrSameShape(rules, "C1", "min", op.getMin(), type));
  HLOKIT_TRY(checkScalarOrSameShape(rules, "C2", "max", op.getMax(), type));
  types.push_back(type);
  return rules.sameBaselineElement("C3", "the operands", op.getOperands().getTypes());
}
LogicalResult ClampOp::verify() { return verifyInferredTypes(*this, "C4", "C4"); }

LogicalResult ReducePrecisionOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(rules.atLeast("C2", "exponent_bits", getExponentBitsAttr().getInt(), 1));
  HLOKIT_TRY(rules.atLeast("C3", "mantissa_bits", getMantissaBitsAttr().getInt(), 0));
  return verifySameType(*this);
}

ParseResult parseFloatFormat(OpAsmParser &parser, IntegerAttr &exponent, IntegerAttr &mantissa) {
  SMLoc location = parser.getCurrentLocation();
  StringRef format;
  HLOKIT_TRY(parser.parseKeyword(&format));
  auto [before, after] = format.split('m');
  int32_t exponentBits = 0, mantissaBits = 0;
  if (!before.consume_front("e") || before.getAsInteger(10, exponentBits) ||
      after.getAsInteger(10, mantissaBits))
    return parser.emitError(location, "needs a format such as e5m10, but has '" + format + "'");
  exponent = parser.getBuilder().getI32IntegerAttr(exponentBits);
  mantissa = parser.getBuilder().getI32IntegerAttr(mantissaBits);
  return success();
}

void printFloatFormat(OpAsmPrinter &printer, Operation *, IntegerAttr exponent,
                      IntegerAttr mantissa) {
  printer << 'e' << exponent.getInt() << 'm' << mantissa.getInt();
}

void ConvertOp::build(OpBuilder &builder, OperationState &state, Value operand, Type elementType) {
  build(builder, state, withElement(operand, elementType), operand);
}
LogicalResult ConvertOp::verify() { return verifySameShapeAsOperand(*this); }

LogicalResult UniformQuantizeOp::verify() {
  HLOKIT_TRY(verifySameShapeAsOperand(*this));
  Type source = getOperand().getType().getElementType();
  if (auto quantized = dyn_cast<quant::QuantizedType>(source))
    source = quantized.getExpressedType();
  Type expressed = cast<quant::QuantizedType>(getType().getElementType()).getExpressedType();
  if (source == expressed)
    return success();
  return Rules(*this).broken("C2", "the result must express ", source, ", but expresses ",
                             expressed);
}

LogicalResult UniformDequantizeOp::inferTypes(const Rules &rules, Adaptor op,
                                              SmallVectorImpl<Type> &types) {
  if (!isQuantized(op.getOperand().getType()))
    return rules.broken("I1", "the operand must be quantized, but is ", op.getOperand().getType());
  auto quantized = cast<quant::QuantizedType>(getElementTypeOrSelf(op.getOperand()));
  types.push_back(withElement(op.getOperand(), quantized.getExpressedType()));
  return success();
}
LogicalResult UniformDequantizeOp::verify() { return verifyInferredTypes(*this, "C1", "C2"); }

} // namespace mlir::stablehlo
