#include "hlokit/raising/Constraints.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/sdy/Ops.h"

using namespace mlir;

namespace hlokit::raising {

bool isShardingConstraint(Operation *op) {
  auto call = dyn_cast<stablehlo::CustomCallOp>(op);
  return isa<sdy::ShardingConstraintOp>(op) ||
         (call && call.getCallTargetName() == kShardingTarget && op->getNumOperands() == 1 &&
          op->getOperandTypes() == op->getResultTypes());
}

void HeldConstraints::takeOut(Region &region, Facts &facts) {
  int64_t position = 0;
  region.walk([&](Operation *op) {
    ++position;
    bool isConstraint = isShardingConstraint(op);
    hasStatements |= isConstraint || isAnnotated(op);
    Value value = isConstraint ? op->getOperand(0) : nullptr;
    if (!value || !value.hasOneUse() || op->use_empty() || value.getParentBlock() != op->getBlock())
      return facts.add(op, position);
    op->getResult(0).replaceAllUsesWith(value);
    op->setOperands({});
    op->remove();
    held[value].push_back({op, position});
  });
}

void HeldConstraints::putBack(Facts &facts) {
  for (auto &[constrained, list] : held) {
    Value value = constrained;
    for (Held &each : list) {
      Operation *source = value.getDefiningOp();
      Operation *next = source ? source->getNextNode() : &value.getParentBlock()->front();
      while (facts.positionOf(next) < each.position &&
             !llvm::is_contained(next->getOperands(), value))
        next = next->getNextNode();
      Operation *op = OpBuilder(next).insert(each.op.release());
      value.replaceAllUsesWith(op->getResult(0));
      op->setOperands(value);
      facts.add(op, each.position);
      value = op->getResult(0);
    }
  }
  held.clear();
}

ArrayRef<HeldConstraints::Held> HeldConstraints::of(Value value) const {
  auto found = held.find(value);
  return found == held.end() ? ArrayRef<Held>() : ArrayRef(found->second);
}

Value HeldConstraints::repeat(OpBuilder &builder, Value old, Value value) const {
  for (const Held &each : of(old)) {
    Operation *copy = builder.clone(*each.op.get());
    copy->setOperands(value);
    value = copy->getResult(0);
  }
  return value;
}

void HeldConstraints::move(Value from, Value to) {
  if (of(from).empty())
    return;
  std::vector<Held> moved = std::exchange(held[from], {});
  llvm::move(moved, std::back_inserter(held[to]));
}

void HeldConstraints::drop(Value value) {
  if (auto found = held.find(value); found != held.end())
    found->second.clear();
}

} // namespace hlokit::raising
