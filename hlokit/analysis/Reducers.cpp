#include "hlokit/analysis/Reducers.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/ir/Regions.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

std::optional<hlokit::Reducer> hlokit::recognizeReducer(Region &region) {
  Operation *op = combiningOp(region);
  if (!op || !isTensorOf(region.getArgument(0).getType(), Elements::Plain, 0))
    return std::nullopt;
  return llvm::TypeSwitch<Operation *, std::optional<Reducer>>(op)
      .Case([](AddOp) { return Reducer::Add; })
      .Case([](MulOp) { return Reducer::Multiply; })
      .Case([](MaxOp) { return Reducer::Maximum; })
      .Case([](MinOp) { return Reducer::Minimum; })
      .Case([](AndOp) { return Reducer::And; })
      .Case([](OrOp) { return Reducer::Or; })
      .Case([](XorOp) { return Reducer::Xor; })
      .Default(std::nullopt);
}

Type hlokit::promotedType(OpOperand &operand) {
  Operation *op = operand.getOwner();
  unsigned i = operand.getOperandNumber(), count = op->getNumResults();
  if (isa<ReduceOp, ReduceWindowOp>(op))
    return op->getResult(i % count).getType();
  if (isa<ScatterOp, AllReduceOp, ReduceScatterOp, CollectiveReduceOp>(op) && i != count)
    return op->getResult(i % (count + 1)).getType();
  return isa<SelectAndScatterOp>(op) && i > 0 ? op->getResult(0).getType() : nullptr;
}
