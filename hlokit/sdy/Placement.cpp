#include "hlokit/sdy/Checker.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace mlir::sdy {
namespace {

LogicalResult checkEdge(Operation *edge) {
  Value input = edge->getOperand(0);
  if (!cast<ShapedType>(edge->getResult(0).getType()).hasStaticShape())
    return Rules(edge).broken("", "needs a static shape, but has ", edge->getResult(0).getType());
  return input.hasOneUse() ? success()
                           : Rules(edge).broken("", "must be the only user of its operand");
}

template <typename OpType>
LogicalResult checkResharding(OpType op, SymbolTableCollection &symbols) {
  Checker check(op, symbols);
  TensorShardingAttr from = shardingOf(op.getInput()), to = op.getSharding();
  HLOKIT_TRY(check.sharding("the sharding", to, op.getType()));
  if (!from || from.getReductionOp() == to.getReductionOp())
    return success();
  for (AxisRefAttr axis : to.getUnreducedAxes())
    if (llvm::is_contained(from.getUnreducedAxes(), axis))
      return check.refuse("cannot turn the parts of a ",
                          stringifyReductionOp(from.getReductionOp()), " along ", spell(axis),
                          " into those of a ", stringifyReductionOp(to.getReductionOp()));
  return success();
}

} // namespace

LogicalResult ShardingConstraintOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return checkResharding(*this, symbols);
}

LogicalResult ReshardOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return checkResharding(*this, symbols);
}

LogicalResult PropagationBarrierOp::verify() {
  if (getAllowedDirection() == PropagationDirection::BOTH)
    return Rules(*this).broken("", "must block a direction, but allows BOTH");
  return success();
}

ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  using Twin = stablehlo::ConstantOp;
  OperationState twin(state.location, Twin::getOperationName());
  HLOKIT_TRY(Twin::parse(parser, twin));
  state.getOrAddProperties<Properties>().value = twin.getOrAddProperties<Twin::Properties>().value;
  state.attributes = twin.attributes;
  state.types = twin.types;
  return success();
}

void ConstantOp::print(OpAsmPrinter &printer) {
  if (getValue().getType() != getType()) {
    printer << "()";
    printer.printOptionalAttrDict((*this)->getAttrs());
    printer << " : () -> " << getType();
    return;
  }
  printer.printOptionalAttrDict((*this)->getAttrs(), {getValueAttrName()});
  printer << ' ' << getValue();
}

LogicalResult ConstantOp::verify() {
  ShapedType given = getValue().getShapedType();
  auto quantized = dyn_cast<quant::QuantizedType>(getType().getElementType());
  if (quantized ? given.getShape() == getType().getShape() &&
                      given.getElementType().isInteger(quantized.getStorageTypeIntegralWidth())
                : given == getType())
    return success();
  return Rules(*this).broken("", "a value of ", given, " cannot be a ", getType());
}

LogicalResult DataFlowEdgeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  HLOKIT_TRY(checkEdge(*this));
  Checker check(*this, symbols);
  Operation *source = getInput().getDefiningOp();
  if (source && source->getDialect() == (*this)->getDialect() && !source->getNumRegions())
    return check.refuse("cannot follow ", source->getName().getStringRef());
  return getShardingAttr() ? check.sharding("the sharding", getShardingAttr(), getType())
                           : success();
}

LogicalResult FuncDataFlowEdgeOp::verify() {
  HLOKIT_TRY(checkEdge(*this));
  Operation *source = getOperand().getDefiningOp();
  if (source ? isa<func::CallOp>(source)
             : isa<func::FuncOp>(getOperand().getParentBlock()->getParentOp()))
    return success();
  return Rules(*this).broken("", "needs an argument of a function or a result of a call");
}

} // namespace mlir::sdy
