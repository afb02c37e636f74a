// The specification's `quantize` and `dequantize`, as loops that fuse with the op between them.

#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Ops.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hlokit {
namespace {

quant::QuantizedType quantizedElement(Type type) {
  return dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(type));
}

Registry::ChooseLoop loopsOf(StringRef opName) {
  return Operations::get().findOp(opName)->chooseLoop;
}

} // namespace

/// The scales or zero points of `type`, as a scalar or else in the shape of the value `like`.
int PlanBuilder::addQuantizationParameter(int like, Type type, bool isScale, ElementType as) {
  auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(quantizedElement(type));
  if (!perAxis) {
    auto uniform = cast<quant::UniformQuantizedType>(quantizedElement(type));
    return addScalar(as, isScale ? uniform.getScale() : uniform.getZeroPoint());
  }
  int64_t count = perAxis.getScales().size(), axis = perAxis.getQuantizedDimension();
  Tensor values = isScale ? Tensor::borrow(ElementType::F64, count, perAxis.getScales().data())
                          : Tensor::borrow(ElementType::I64, count, perAxis.getZeroPoints().data());
  int result = addValue({as, graph.values[like].type.shape});
  graph.values[result].isSmall = true;
  auto step = [values = values.as(as), axis](Call &call) {
    const Dims &shape = call.operands[0].shape;
    if (axis >= shape.size() || shape[axis] != values.size())
      fail("has " + Twine(values.size()) + " scales for dimension " + Twine(axis) + " of " +
           formatShape(shape));
    call.results[0] = values.broadcast(shape, axis);
  };
  graph.nodes.push_back(
      {.op = op, .operands = {like}, .results = {result}, .step = step, .isView = true});
  return result;
}

int PlanBuilder::addScalar(ElementType type, double value) {
  MLIRContext *context = op->getContext();
  return addConstant(Tensor::scalar(type, value),
                     RankedTensorType::get({}, toMlirType(type, context)));
}

int PlanBuilder::addDequantize(int value, Type type) {
  if (!quantizedElement(type))
    return value;
  ElementType expressed = declaredTypeOf(type, Quantized::Expressed).element;
  ElementType integer = bitWidth(elementOf(value)) < 32 ? ElementType::I32 : ElementType::I64;
  int zeroPoint = addQuantizationParameter(value, type, false, integer);
  int scale = addQuantizationParameter(value, type, true, expressed);
  int steps = addArithmetic(loopsOf("stablehlo.subtract"), {addConvert(value, integer), zeroPoint},
                            integer);
  return addArithmetic(loopsOf("stablehlo.multiply"), {addConvert(steps, expressed), scale},
                       expressed);
}

int PlanBuilder::addQuantize(int value, Type type) {
  quant::QuantizedType element = quantizedElement(type);
  if (!element)
    return value;
  ElementType expressed = declaredTypeOf(type, Quantized::Expressed).element;
  int zeroPoint = addQuantizationParameter(value, type, false, expressed);
  int scale = addQuantizationParameter(value, type, true, expressed);
  value = addConvert(value, expressed);
  auto apply = [&](StringRef opName, Values operands) {
    value = addArithmetic(loopsOf(opName), std::move(operands), expressed);
  };
  apply("stablehlo.divide", {value, scale});
  apply("stablehlo.add", {value, zeroPoint});
  apply("stablehlo.maximum", {value, addScalar(expressed, element.getStorageTypeMin())});
  apply("stablehlo.minimum", {value, addScalar(expressed, element.getStorageTypeMax())});
  apply("stablehlo.round_nearest_even", {value});
  return addConvert(value, declaredTypeOf(type).element);
}

StepGraph::Values PlanBuilder::expressedOperands() {
  Values operands = lookUp(op->getOperands());
  for (auto [operand, type] : llvm::zip(operands, leavesOf(op->getOperandTypes())))
    operand = addDequantize(operand, type);
  return operands;
}

void PlanBuilder::defineExpressedResults(Values results) {
  for (auto [result, type] : llvm::zip(results, leavesOf(op->getResultTypes())))
    result = addQuantize(result, type);
  defineResults(results);
}

} // namespace hlokit
