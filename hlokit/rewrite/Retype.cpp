#include "hlokit/rewrite/Retype.h"

#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

Value hlokit::retype(OpBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  Location location = value.getLoc();
  if (auto tuple = dyn_cast<TupleType>(type)) {
    SmallVector<Value> elements;
    for (auto [index, element] : llvm::enumerate(tuple))
      elements.push_back(
          retype(builder, GetTupleElementOp::create(builder, location, value, index), element));
    return TupleOp::create(builder, location, elements);
  }
  if (isa<UnrankedTensorType>(type))
    return CustomCallOp::create(
               builder, location, TypeRange{type}, ValueRange{value},
               builder.getNamedAttr("call_target_name", builder.getStringAttr(kRetypeTarget)))
        .getResult(0);
  if (isQuantized(type))
    return BitcastConvertOp::create(builder, location, type, value);
  return ConvertOp::create(builder, location, TypeRange{type}, ValueRange{value});
}

void hlokit::retypeOperands(Operation *op, TypeRange types) {
  OpBuilder builder(op);
  for (auto [operand, type] : llvm::zip(op->getOpOperands(), types))
    operand.set(retype(builder, operand.get(), type));
}
