#include "hlokit/composite/Callees.h"

#include "hlokit/ir/Ops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace hlokit {
namespace {

/// Apart from the effects of the ops in its regions.
bool hasOwnEffects(Operation *op) {
  if (auto effects = dyn_cast<MemoryEffectOpInterface>(op))
    return !effects.hasNoEffect();
  return !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
}

} // namespace

func::FuncOp Callees::calleeOf(Operation *op) const {
  if (auto call = dyn_cast<func::CallOp>(op))
    return symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
  if (auto composite = dyn_cast<stablehlo::CompositeOp>(op))
    return symbols.lookup<func::FuncOp>(composite.getDecompositionAttr().getAttr());
  return nullptr;
}

Callees::Summary Callees::summarize(func::FuncOp function) {
  struct Frame {
    func::FuncOp function;
    Summary summary;
    SmallVector<Operation *> calls;
  };
  std::vector<Frame> stack;
  auto enter = [&](func::FuncOp next) {
    // Whoever meets this placeholder has closed a cycle.
    if (!summaries.try_emplace(next, Summary{.hasEffects = true, .recursive = next}).second)
      return false;
    Frame frame{next, {.hasEffects = next.isExternal()}, {}};
    next.getBody().walk([&](Operation *op) {
      ++frame.summary.inlinedOps;
      if (calleeOf(op))
        frame.calls.push_back(op);
      else
        frame.summary.hasEffects |= hasOwnEffects(op);
    });
    stack.push_back(std::move(frame));
    return true;
  };

  enter(function);
  while (!stack.empty()) {
    if (stack.back().calls.empty()) {
      summaries[stack.back().function] = stack.back().summary;
      stack.pop_back();
      continue;
    }
    func::FuncOp callee = calleeOf(stack.back().calls.back());
    if (enter(callee))
      continue;
    Summary &outer = stack.back().summary;
    const Summary &inner = summaries[callee];
    outer.hasEffects |= inner.hasEffects;
    outer.depth = std::max(outer.depth, inner.depth + 1);
    if (inner.recursive)
      outer.recursive = inner.recursive;
    if (isa<stablehlo::CompositeOp>(stack.back().calls.pop_back_val()))
      outer.inlinedOps += inner.inlinedOps;
  }
  return summaries[function];
}

bool Callees::hasEffects(Operation *op) {
  return op
      ->walk([&](Operation *nested) {
        func::FuncOp callee = calleeOf(nested);
        bool found = callee ? summarize(callee).hasEffects : hasOwnEffects(nested);
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

LogicalResult rewriteLiveFunctions(SymbolTable &symbols, const DenseSet<Operation *> &mayGo,
                                   function_ref<LogicalResult(func::FuncOp)> rewrite) {
  llvm::SetVector<Operation *> live;
  for (func::FuncOp function : symbols.getOp()->getRegion(0).getOps<func::FuncOp>())
    if (!mayGo.contains(function))
      live.insert(function);

  for (size_t next = 0; next < live.size(); ++next) {
    if (failed(rewrite(cast<func::FuncOp>(live[next]))))
      return failure();
    if (mayGo.empty())
      continue;
    live[next]->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr reference) {
        if (auto used = symbols.lookup<func::FuncOp>(reference.getAttr()))
          live.insert(used);
      });
    });
  }
  for (Operation *function : mayGo)
    if (!live.contains(function))
      symbols.erase(function);
  return success();
}

Location inlinedLocation(Location own, Location site) {
  if (own == site || isa<UnknownLoc>(site))
    return own;
  return isa<UnknownLoc>(own) ? site : CallSiteLoc::get(own, site);
}

} // namespace hlokit
