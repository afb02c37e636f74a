#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Families.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

bool isStorageOf(Type value, Type result) {
  auto stored = dyn_cast<RankedTensorType>(value), tensor = dyn_cast<RankedTensorType>(result);
  if (!stored || !tensor || stored.getShape() != tensor.getShape())
    return false;
  auto quantized = dyn_cast<quant::QuantizedType>(tensor.getElementType());
  return quantized && stored.getElementType() == quantized.getStorageType();
}

} // namespace

void ConstantOp::build(OpBuilder &builder, OperationState &state, Attribute value) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements)
    elements =
        DenseElementsAttr::get(RankedTensorType::get({}, cast<TypedAttr>(value).getType()), value);
  build(builder, state, elements.getType(), elements);
}

LogicalResult ConstantOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  types.push_back(op.getValue().getType());
  return success();
}

// The value cannot express quantization, so a given quantized type stands.
LogicalResult ConstantOp::refineReturnTypes(MLIRContext *context, std::optional<Location> location,
                                            ValueRange operands, DictionaryAttr attributes,
                                            OpaqueProperties properties, RegionRange regions,
                                            SmallVectorImpl<Type> &types) {
  SmallVector<Type, 1> inferred;
  HLOKIT_TRY(
      inferReturnTypes(context, location, operands, attributes, properties, regions, inferred));
  if (types.size() == 1 && (types[0] == inferred[0] || isStorageOf(inferred[0], types[0])))
    return success();
  return Rules(context, location, getOperationName())
      .broken("C1", "the result must be ", inferred[0], ", but is ", types);
}

LogicalResult ConstantOp::verify() {
  SmallVector<Type, 1> types{getType()};
  return refineReturnTypes(getContext(), getLoc(), {}, {}, (*this)->getPropertiesStorage(), {},
                           types);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return foldConstant(*this, getValue()); }

void ConstantOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), isa<IntegerType>(getElementTypeOrSelf(getResult())) ? "c" : "cst");
}

ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  if (succeeded(parser.parseOptionalLParen())) {
    HLOKIT_TRY(parser.parseRParen());
    if (succeeded(parser.parseOptionalLess()))
      HLOKIT_TRY(failure(parser.parseOptionalAttrDict(state.attributes) || parser.parseGreater()));
    return failure(parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
                   parser.parseLParen() || parser.parseRParen() ||
                   parser.parseArrowTypeList(state.types));
  }
  ElementsAttr value;
  HLOKIT_TRY(
      failure(parser.parseOptionalAttrDict(state.attributes) || parser.parseAttribute(value)));
  state.getOrAddProperties<Properties>().value = value;
  state.addTypes(value.getType());
  return success();
}

void ConstantOp::print(OpAsmPrinter &printer) {
  bool typeFollowsFromValue = getValue().getType() == getType();
  if (!typeFollowsFromValue)
    printer << "() <{value = " << getValue() << "}>";
  printer.printOptionalAttrDict((*this)->getDiscardableAttrDictionary().getValue());
  if (typeFollowsFromValue)
    printer << ' ' << getValue();
  else
    printer << " : () -> " << getType();
}

LogicalResult IotaOp::verify() {
  return Rules(*this).inRange("C1", "iota_dimension", getIotaDimension(), getType().getRank());
}

LogicalResult DynamicIotaOp::verify() {
  Rules rules(*this);
  int64_t rank = getOutputShape().getType().getDimSize(0);
  HLOKIT_TRY(rules.inRange("C1", "iota_dimension", getIotaDimension(), rank));
  HLOKIT_TRY(rules.count("C2", "output_shape", rank, getType().getRank()));
  return checkShapeOperand(rules, "C2", getOutputShape(), getType());
}

LogicalResult RngOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  constexpr int64_t kHighestRank = 1000;
  Type element = getElementTypeOrSelf(op.getA());
  HLOKIT_TRY(rules.sameElement("C1", "a and b", {op.getA().getType(), op.getB().getType()}));
  if (op.getRngDistribution() == RngDistribution::NORMAL && !isa<FloatType>(element))
    return rules.broken("C2", "a normal distribution needs floats, but has ", element);
  RankedTensorType shape = tensorType(op.getShape());
  if (shape.getRank() != 1 || shape.isDynamicDim(0) || shape.getDimSize(0) > kHighestRank)
    return rules.broken("I3", "shape must list at most ", kHighestRank, " sizes, but is ", shape);
  Extents extents(shape.getDimSize(0));
  if (auto sizes = constantIntegers(op.getShape())) {
    HLOKIT_TRY(rules.atLeast("C3", "a size", *sizes, 0));
    extents.assign(sizes->begin(), sizes->end());
  }
  types.push_back(tensorOf(extents, element));
  return success();
}
LogicalResult RngOp::verify() { return verifyInferredTypes(*this, "C3", "C1"); }

// C2 is not checked: JAX passes the 128 bits of state as four ui32 as well as two ui64.
LogicalResult RngBitGeneratorOp::verify() {
  return Rules(*this).resultTypes("C1", "C1", getOutputState().getType(),
                                  getInitialState().getType());
}

} // namespace mlir::stablehlo
