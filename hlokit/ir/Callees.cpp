#include "hlokit/ir/Callees.h"

#include "hlokit/ir/Guards.h"
#include "hlokit/ir/Ops.h"

#include <atomic>

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {
namespace {

/// Apart from the effects of the ops in its regions.
bool hasOwnEffects(Operation *op) {
  if (auto effects = dyn_cast<MemoryEffectOpInterface>(op))
    return !effects.hasNoEffect();
  return !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
}

void forEachComposite(Operation *scope, function_ref<void(CompositeOp)> visit) {
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto composite = dyn_cast<CompositeOp>(op))
      visit(composite);
    bool isOtherScope =
        op != scope && op->getNumRegions() != 0 && op->hasTrait<OpTrait::SymbolTable>();
    return isOtherScope ? WalkResult::skip() : WalkResult::advance();
  });
}

} // namespace

StringAttr calleeName(Operation *op) {
  if (auto composite = dyn_cast<CompositeOp>(op))
    return composite.getDecompositionAttr().getAttr();
  auto call = dyn_cast<func::CallOp>(op);
  return call && !isGuard(op) ? call.getCalleeAttr().getAttr() : nullptr;
}

void setCalleeName(Operation *op, StringAttr name) {
  assert(calleeName(op) && "only a call or a composite has a callee");
  op->setAttr(isa<CompositeOp>(op) ? "decomposition" : "callee", FlatSymbolRefAttr::get(name));
}

func::FuncOp Callees::calleeOf(Operation *op) const {
  StringAttr name = calleeName(op);
  return name ? symbols.lookup<func::FuncOp>(name) : nullptr;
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
    callers[callee].push_back(stack.back().function);
    Summary &outer = stack.back().summary;
    const Summary &inner = summaries[callee];
    outer.hasEffects |= inner.hasEffects;
    outer.depth = std::max(outer.depth, inner.depth + 1);
    if (inner.recursive)
      outer.recursive = inner.recursive;
    if (isa<CompositeOp>(stack.back().calls.pop_back_val()))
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

void Callees::notePurity() {
  forEachComposite(symbols.getOp(), [&](CompositeOp op) {
    func::FuncOp decomposition = calleeOf(op);
    stablehlo::DecompositionRef &note = op.getProperties().decomposition;
    // Two threads may verify or print one module at once, and both then take the notes.
    std::atomic_ref(note.knownPure) = decomposition && !summarize(decomposition).hasEffects;
    std::atomic_ref(note.justNoted) = true;
  });
  mayHaveNotes = true;
}

void Callees::forgetAround(Operation *op) {
  SmallVector<Operation *> stale = {symbols.getOp()->getRegion(0).findAncestorOpInRegion(*op)};
  while (!stale.empty())
    if (Operation *function = stale.pop_back_val(); summaries.erase(function))
      stale.append(std::exchange(callers[function], {}));
}

void Callees::notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) {
  notifyOperationModified(op);
}

void Callees::notifyOperationModified(Operation *op) {
  forgetAround(op);
  if (!mayHaveNotes || !(calleeName(op) ? hasEffects(op) : hasOwnEffects(op)))
    return;
  // Effects are rare enough that it does not pay to find the composites that lead here.
  mayHaveNotes = false;
  forEachComposite(symbols.getOp(),
                   [](CompositeOp each) { each.getProperties().decomposition.knownPure = false; });
}

void Callees::notifyOperationErased(Operation *op) { forgetAround(op); }

} // namespace hlokit
