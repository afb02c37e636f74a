// Loops, branches, reductions and sorts work on several values side by side. A lane is one result
// with the operands, arguments and returned values that go with it. It is dropped if no result in
// use, no condition and no side effect depends on it, even if it depends on itself.

#include "hlokit/analysis/Uses.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/transforms/simplify/RuleSet.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

unsigned laneOf(BlockArgument argument) {
  Operation *op = argument.getOwner()->getParentOp();
  return isa<SortOp>(op) ? argument.getArgNumber() / 2
                         : argument.getArgNumber() % op->getNumResults();
}

/// The others return a condition.
bool returnsLanes(Region &region) {
  Operation *op = region.getParentOp();
  return !isa<SortOp>(op) && !(isa<WhileOp>(op) && region.getRegionNumber() == 0);
}

struct LiveParts {
  explicit LiveParts(Operation *op) : op(op), lanes(op->getNumResults()) {
    for (OpResult result : op->getResults())
      if (!result.use_empty())
        keepLane(result.getResultNumber());
    for (Region &region : op->getRegions())
      for (Operation &each : region.front())
        if (isa<ReturnOp>(each) ? !returnsLanes(region) : !isMemoryEffectFree(&each))
          keepOp(&each);
    while (!pending.empty())
      if (Value value = pending.pop_back_val(); value.getParentBlock()->getParentOp() == op) {
        if (auto argument = dyn_cast<BlockArgument>(value))
          keepLane(laneOf(argument));
        else
          keepOp(value.getDefiningOp());
      }
  }

  void keepLane(unsigned lane) {
    if (lanes[lane])
      return;
    lanes.set(lane);
    for (Region &region : op->getRegions())
      if (returnsLanes(region))
        pending.push_back(region.front().getTerminator()->getOperand(lane));
  }

  void keepOp(Operation *inner) {
    if (ops.insert(inner).second)
      forEachInput(inner, [&](Value input) { pending.push_back(input); });
  }

  Operation *op;
  BitVector lanes;
  DenseSet<Operation *> ops;
  SmallVector<Value> pending;
};

LogicalResult dropDeadLanes(Operation *op, PatternRewriter &rewriter, const SimplifySettings &) {
  if (llvm::none_of(op->getResults(), [](Value result) { return result.use_empty(); }))
    return failure();
  LiveParts live(op);
  bool isBranching = isa<CaseOp, IfOp>(op);
  if (live.lanes.all() || (live.lanes.none() && !isBranching))
    return failure();
  BitVector dead = BitVector(live.lanes).flip();
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    Operation *end = block.getTerminator();
    if (returnsLanes(region))
      rewriter.modifyOpInPlace(end, [&] { end->eraseOperands(dead); });
    for (Operation &each : llvm::make_early_inc_range(llvm::reverse(block)))
      if (&each != end && !live.ops.contains(&each))
        rewriter.eraseOp(&each);
    BitVector arguments;
    for (BlockArgument argument : block.getArguments())
      arguments.push_back(dead[laneOf(argument)]);
    block.eraseArguments(arguments);
  }
  BitVector operands;
  for (unsigned number : llvm::seq(op->getNumOperands()))
    operands.push_back(!isBranching && dead[number % dead.size()]);
  rewriter.modifyOpInPlace(op, [&] {
    op->eraseOperands(operands);
    op->removeDiscardableAttr(kSdyShardingRule);
  });
  rewriter.eraseOpResults(op, dead);
  return success();
}

} // namespace

void addLaneRules(RuleSet &rules) {
  rules.add<CaseOp, IfOp, ReduceOp, ReduceWindowOp, SortOp, WhileOp>(dropDeadLanes);
}

} // namespace hlokit::simplify
