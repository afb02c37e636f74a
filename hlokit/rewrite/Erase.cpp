#include "hlokit/rewrite/Erase.h"

#include "hlokit/analysis/Uses.h"
#include "hlokit/ir/Callees.h"

using namespace mlir;

namespace hlokit {

void eraseIfUnused(ArrayRef<Operation *> candidates, function_ref<bool(Operation *)> mayGo) {
  SmallVector<Operation *> pending(candidates);
  // Nothing is allocated meanwhile, so no other op can have the address of one that is gone.
  SmallPtrSet<Operation *, 16> gone;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (gone.contains(op) || !op->use_empty() || op->mightHaveTrait<OpTrait::IsTerminator>() ||
        !mayGo(op))
      continue;
    forEachInput(op, [&](Value input) {
      if (Operation *source = input.getDefiningOp())
        pending.push_back(source);
    });
    op->walk([&](Operation *each) { gone.insert(each); });
    op->erase();
  }
}

void eraseDeadOps(Operation *root, Callees &callees, function_ref<bool(Operation *)> mustStay) {
  SmallVector<Operation *> unused;
  root->walk([&](Operation *op) {
    if (op != root && op->getNumResults() && op->use_empty())
      unused.push_back(op);
  });
  eraseIfUnused(unused, [&](Operation *op) {
    if (!root->isProperAncestor(op) || (mustStay && mustStay(op)) || callees.hasEffects(op))
      return false;
    callees.notifyOperationErased(op);
    return true;
  });
}

void eraseDeadOps(ModuleOp module, function_ref<bool(Operation *)> mustStay) {
  module.walk([&](ModuleOp scope) {
    SymbolTable symbols(scope);
    Callees callees(symbols);
    for (func::FuncOp function : scope.getOps<func::FuncOp>())
      eraseDeadOps(function, callees, mustStay);
  });
}

SmallVector<Operation *> eraseUnused(ArrayRef<Operation *> ops) {
  SmallPtrSet<Operation *, 16> left(llvm::from_range, ops);
  eraseIfUnused(ops, [&](Operation *op) { return left.erase(op) || isConstant(op); });
  return llvm::filter_to_vector(llvm::reverse(ops), [&](auto *op) { return left.contains(op); });
}

} // namespace hlokit
