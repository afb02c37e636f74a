// Values that a loop need not carry. These rules take away their uses, and Lanes.cpp drops them.

#include "hlokit/analysis/Counters.h"
#include "hlokit/transforms/simplify/RuleSet.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {
namespace {

bool redirect(PatternRewriter &rewriter, Value from, Value to) {
  bool hadUses = !from.use_empty();
  rewriter.replaceAllUsesWith(from, to);
  return hadUses;
}

/// The result, and the arguments of both regions.
std::array<Value, 3> viewsOf(WhileOp op, unsigned lane) {
  return {op.getResult(lane), op.getCond().getArgument(lane), op.getBody().getArgument(lane)};
}

/// Tokens and buffers order side effects, so they stay.
bool carriesOneTensorType(WhileOp op, unsigned lane) {
  Type type = op->getOperand(lane).getType();
  return isa<TensorType>(type) &&
         op.getBody().front().getTerminator()->getOperand(lane).getType() == type &&
         llvm::all_of(viewsOf(op, lane), [&](Value value) { return value.getType() == type; });
}

LogicalResult captureInvariants(WhileOp op, PatternRewriter &rewriter, const SimplifySettings &) {
  bool changed = false;
  SmallVector<unsigned> used;
  for (auto [lane, start] : llvm::enumerate(op->getOperands())) {
    auto [result, tested, current] = viewsOf(op, lane);
    Value next = op.getBody().front().getTerminator()->getOperand(lane);
    if ((next != current && !isSameValue(next, start)) || !carriesOneTensorType(op, lane))
      continue;
    changed |= redirect(rewriter, tested, start);
    changed |= redirect(rewriter, current, start);
    if (!result.use_empty())
      used.push_back(lane);
  }
  // With no result in use the loop would be erased, and a program that never ends would end.
  auto isUsed = [](Value result) { return !result.use_empty(); };
  if (!used.empty() && size_t(llvm::count_if(op.getResults(), isUsed)) == used.size() &&
      !isCounted(op))
    used.pop_back();
  for (unsigned lane : used)
    changed |= redirect(rewriter, op.getResult(lane), op->getOperand(lane));
  return success(changed);
}

/// Two counters with the same start and the same step, as JAX's `fori_loop` makes.
LogicalResult mergeCounters(WhileOp op, PatternRewriter &rewriter, const SimplifySettings &) {
  bool changed = false;
  DenseMap<std::pair<Attribute, APInt>, unsigned> earliest;
  for (auto [lane, start] : llvm::enumerate(op->getOperands())) {
    std::optional<llvm::APSInt> step = incrementOf(op, lane);
    if (!step || !constantOf(start) || !carriesOneTensorType(op, lane))
      continue;
    unsigned twin = earliest.try_emplace({constantOf(start), *step}, lane).first->second;
    if (twin != lane)
      for (auto [from, to] : llvm::zip(viewsOf(op, lane), viewsOf(op, twin)))
        changed |= redirect(rewriter, from, to);
  }
  return success(changed);
}

} // namespace

void addLoopRules(RuleSet &rules) {
  rules.add(captureInvariants);
  rules.add(mergeCounters);
}

} // namespace hlokit::simplify
