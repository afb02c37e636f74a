// Control flow whose course is known.

#include "hlokit/analysis/Counters.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/ir/Regions.h"
#include "hlokit/transforms/simplify/RuleSet.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

LogicalResult takeKnownBranch(Operation *op, PatternRewriter &rewriter, const SimplifySettings &) {
  std::optional<llvm::APSInt> selector = integerOf(op->getOperand(0));
  unsigned last = op->getNumRegions() - 1;
  if (!selector && last != 0)
    return failure();
  // A negative index is a large one here, and picks the last branch as well.
  unsigned taken = !selector       ? 0
                   : isa<IfOp>(op) ? selector->isZero()
                                   : selector->getLimitedValue(last);
  return replaceByBranch(rewriter, op->getRegion(taken));
}

/// A result for which every branch returns the same value from outside.
LogicalResult takeCommonResults(Operation *op, PatternRewriter &rewriter,
                                const SimplifySettings &) {
  bool changed = false;
  for (OpResult result : op->getResults()) {
    auto returned = llvm::map_to_vector(op->getRegions(), [&](Region &branch) {
      return branch.front().getTerminator()->getOperand(result.getResultNumber());
    });
    if (!result.use_empty() && returned.size() > 1 && llvm::all_equal(returned) &&
        returned[0].getType() == result.getType() && isa<TensorType>(result.getType())) {
      rewriter.replaceAllUsesWith(result, returned[0]);
      changed = true;
    }
  }
  return success(changed);
}

LogicalResult skipLoop(WhileOp op, PatternRewriter &rewriter, const SimplifySettings &) {
  Block &condition = op.getCond().front();
  Value goesOn = condition.getTerminator()->getOperand(0);
  if (auto argument = dyn_cast<BlockArgument>(goesOn);
      argument && argument.getOwner() == &condition)
    goesOn = op->getOperand(argument.getArgNumber());
  std::optional<llvm::APSInt> first = integerOf(goesOn);
  if ((first ? first->isOne() : tripCount(op) != 0) ||
      op->getOperandTypes() != op->getResultTypes() ||
      !llvm::all_of(condition, [](Operation &each) { return isMemoryEffectFree(&each); }))
    return failure();
  rewriter.replaceOp(op, op->getOperands());
  return success();
}

LogicalResult eraseLoopOfCalls(WhileOp op, PatternRewriter &rewriter,
                               const SimplifySettings &settings) {
  auto declaresEffects = [](Operation *each) {
    auto effects = dyn_cast<MemoryEffectOpInterface>(each);
    return WalkResult(failure(isGuard(each) || (effects && !effects.hasNoEffect())));
  };
  if (!settings.assumesPureCalls || !op->use_empty() || op->walk(declaresEffects).wasInterrupted())
    return failure();
  rewriter.eraseOp(op);
  return success();
}

} // namespace

void addBranchRules(RuleSet &rules) {
  rules.add<CaseOp, IfOp>(takeKnownBranch);
  rules.add<CaseOp, IfOp>(takeCommonResults);
  rules.add(skipLoop);
  rules.add(eraseLoopOfCalls);
}

} // namespace hlokit::simplify
