#include "hlokit/transforms/shapes/Guards.h"

#include "hlokit/interpreter/Interpreter.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Guards.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/shapes/Sizes.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace shapes {
namespace {

/// The values that follow from constants and static sizes alone, as indices from `iota` do.
class KnownValues {
public:
  std::optional<bool> conditionOf(Operation *guard) {
    DenseElementsAttr condition = find(guard->getOperand(0));
    return condition ? std::optional(condition.getSplatValue<bool>()) : std::nullopt;
  }

  /// Null if it is not known, or would take long to compute.
  DenseElementsAttr find(Value value, int depth = 0) {
    constexpr int kLongestChain = 200;
    constexpr int64_t kLargest = 1 << 18;
    if (auto found = known.find(value); found != known.end())
      return found->second;
    Operation *op = value.getDefiningOp();
    auto type = dyn_cast<RankedTensorType>(value.getType());
    bool isWorthIt = op && op->getNumResults() == 1 && depth < kLongestChain && type &&
                     type.hasStaticShape() &&
                     checkedProduct(type.getShape()).value_or(INT64_MAX) <= kLargest;
    DenseElementsAttr result = isWorthIt ? compute(op, depth) : nullptr;
    return known[value] = result;
  }

private:
  DenseElementsAttr compute(Operation *op, int depth) {
    if (DenseElementsAttr constant; matchPattern(op, m_Constant(&constant)))
      return constant;
    if (isa<GetDimensionSizeOp>(op))
      return foldSizes(op);
    if (calleeName(op) || isa<CustomCallOp, WhileOp>(op) || !isMemoryEffectFree(op) ||
        isa<PartitionIdOp, ReplicaIdOp>(op))
      return nullptr;
    SmallVector<ElementsAttr> operands;
    for (Value operand : op->getOperands()) {
      DenseElementsAttr constant = find(operand, depth + 1);
      if (!constant)
        return nullptr;
      operands.push_back(constant);
    }
    auto results = evaluateConstants(op, operands);
    return succeeded(results) ? results->front() : nullptr;
  }

  DenseMap<Value, DenseElementsAttr> known;
};

LogicalResult reportGuard(Operation *guard, KnownValues &values) {
  SmallVector<int64_t> numbers;
  for (Value operand : guard->getOperands().drop_front()) {
    DenseElementsAttr number = values.find(operand);
    if (!number)
      break;
    numbers.push_back(number.getSplatValue<int64_t>());
  }
  return emitError(guard->getLoc(), "a guard failed: ") << guardMessage(guard, numbers);
}

/// A guard in a branch or a loop is left for a run, which may never reach it.
LogicalResult reportFailedGuard(ModuleOp module, KnownValues &values) {
  SymbolTable symbols(module);
  SetVector<Operation *> surelyRun;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      surelyRun.insert(function);
  for (size_t next = 0; next < surelyRun.size(); ++next)
    for (Operation &op : surelyRun[next]->getRegion(0).getOps()) {
      if (isGuard(&op) && values.conditionOf(&op) == false)
        return reportGuard(&op, values);
      if (func::FuncOp callee = Callees(symbols).calleeOf(&op))
        surelyRun.insert(callee);
    }
  return success();
}

} // namespace

LogicalResult reportFailedGuard(ModuleOp module) {
  KnownValues values;
  return reportFailedGuard(module, values);
}

LogicalResult resolveGuards(ModuleOp module) {
  if (!holdsGuards(module))
    return success();
  KnownValues values;
  HLOKIT_TRY(reportFailedGuard(module, values));
  stripGuards(module, [&](Operation *guard) { return values.conditionOf(guard) == true; });
  return success();
}

} // namespace shapes

#define GEN_PASS_DEF_CHECKGUARDSPASS
#define GEN_PASS_DEF_STRIPGUARDSPASS
#define GEN_PASS_DEF_ISOLATEGUARDSPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct CheckGuards : impl::CheckGuardsPassBase<CheckGuards> {
  void runOnOperation() override {
    if (failed(shapes::resolveGuards(getOperation())))
      signalPassFailure();
  }
};

struct StripGuards : impl::StripGuardsPassBase<StripGuards> {
  void runOnOperation() override { stripGuards(getOperation()); }
};

struct IsolateGuards : impl::IsolateGuardsPassBase<IsolateGuards> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> entry = findEntryFunction(getOperation());
    if (failed(entry))
      return signalPassFailure();
    for (Block &block : entry->getBody())
      if (isa<func::ReturnOp, stablehlo::ReturnOp>(block.back()))
        block.back().setOperands({});
    entry->removeResAttrsAttr();
    entry->setFunctionType(FunctionType::get(&getContext(), entry->getArgumentTypes(), {}));
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace hlokit
