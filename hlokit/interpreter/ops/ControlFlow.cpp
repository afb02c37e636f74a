#include "hlokit/analysis/Spellings.h"
#include "hlokit/interpreter/ops/Families.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/sdy/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

bool isTrue(const Tensor &predicate) { return *predicate.data<uint8_t>(); }

Step planWhile(WhileOp op, Planner &planner) {
  Body condition = planner.planRegion(op.getCond()), body = planner.planRegion(op.getBody());
  return [condition, body](Call &call) {
    Tensors state = takeOperands(call);
    while (isTrue(condition.run(call, state)[0])) {
      call.checkCancelled();
      state = body.run(call, std::move(state));
    }
    llvm::move(state, call.results.begin());
  };
}

/// Both `if` and `case` take their last branch unless the operand chooses another.
Step planBranches(Operation *op, Planner &planner) {
  SmallVector<Body> branches;
  for (Region &region : op->getRegions())
    branches.push_back(planner.planRegion(region));
  return [branches](Call &call) {
    const Tensor &choice = call.operands[0];
    size_t index = choice.type == ElementType::Bool ? !isTrue(choice) : *choice.data<uint32_t>();
    llvm::move(branches[std::min(index, branches.size() - 1)].runLast(call), call.results.begin());
  };
}

Step planGuard([[maybe_unused]] func::CallOp op, Planner &) {
  assert(isGuard(op) && "the planner opens every other call");
  return [](Call &call) {
    if (isTrue(call.operands[0]))
      return;
    Dims numbers;
    for (const Tensor &number : call.operands.drop_front())
      numbers.push_back(number.integers()[0]);
    fail("failed: " + guardMessage(call.op, numbers));
  };
}

Step planToken(Operation *, Planner &) {
  return [](Call &call) { call.results[0] = Tensor::token(); };
}

} // namespace

Tensors takeOperands(Call &call) {
  return {std::make_move_iterator(call.operands.begin()),
          std::make_move_iterator(call.operands.end())};
}

void forwardOperands(Call &call) { llvm::move(call.operands, call.results.begin()); }

bool isIdentity(Operation *op) {
  return isa<TupleOp, OptimizationBarrierOp>(op) || isIdentityCall(op) ||
         op->hasTrait<sdy::KeepsValue>() ||
         llvm::is_contained({"tensor.cast", "builtin.unrealized_conversion_cast",
                             "shape.to_extent_tensor", "shape.from_extent_tensor",
                             "shape.index_to_size", "shape.size_to_index"},
                            op->getName().getStringRef());
}

void registerControlFlow(Registry &registry) {
  registry.add<WhileOp>(Quantized::Stored, planWhile);
  registry.add<func::CallOp>(Quantized::Stored, planGuard);
  registry.add(IfOp::getOperationName(), Quantized::Stored, planBranches);
  registry.add(CaseOp::getOperationName(), Quantized::Stored, planBranches);
  registry.add(AfterAllOp::getOperationName(), Quantized::Stored, planToken);
  registry.add(CreateTokenOp::getOperationName(), Quantized::Stored, planToken);
}

} // namespace hlokit
