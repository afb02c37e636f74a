#include "hlokit/interpreter/TestOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "hlokit/interpreter/CheckDialect.cpp.inc"
#include "hlokit/interpreter/InterpreterDialect.cpp.inc"

#define GET_OP_CLASSES
#include "hlokit/interpreter/CheckOps.cpp.inc"
#define GET_OP_CLASSES
#include "hlokit/interpreter/InterpreterOps.cpp.inc"

namespace mlir::stablehlo {

void check::CheckDialect::initialize() {
  addOperations<ExpectEqOp, ExpectEqConstOp, ExpectAlmostEqOp, ExpectAlmostEqConstOp,
                ExpectCloseOp>();
}

void interpreter::InterpreterDialect::initialize() { addOperations<RunParallelOp, PrintOp>(); }

LogicalResult interpreter::RunParallelOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto find = [&](FlatSymbolRefAttr name) {
    auto function = symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, name);
    if (!function)
      emitOpError() << "refers to no function: " << name;
    return function;
  };

  auto rows = llvm::to_vector(getPrograms().getAsRange<ArrayAttr>());
  if (rows.empty() || rows[0].empty())
    return emitOpError("needs at least one program");
  SmallVector<Type> inputs, results;
  for (ArrayAttr row : rows) {
    if (row.size() != rows[0].size())
      return emitOpError() << "has rows of " << rows[0].size() << " and of " << row.size()
                           << " programs";
    for (auto name : row.getAsRange<FlatSymbolRefAttr>()) {
      func::FuncOp function = find(name);
      if (!function)
        return failure();
      llvm::append_range(inputs, function.getArgumentTypes());
      llvm::append_range(results, function.getResultTypes());
    }
  }
  if (!areCompatible(inputs, getOperandTypes()))
    return emitOpError() << "has programs that take (" << inputs << "), but operands ("
                         << getOperandTypes() << ")";
  if (!areCompatible(results, getResultTypes()))
    return emitOpError() << "has programs that give (" << results << "), but results ("
                         << getResultTypes() << ")";

  if (!getInfeed())
    return success();
  for (auto name : getInfeedAttr().getAsRange<FlatSymbolRefAttr>()) {
    func::FuncOp function = find(name);
    if (!function)
      return failure();
    if (function.getNumArguments())
      return emitOpError() << "has an infeed function that takes arguments: " << name;
  }
  return success();
}

} // namespace mlir::stablehlo
