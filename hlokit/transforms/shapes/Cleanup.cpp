#include "hlokit/transforms/shapes/Cleanup.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace hlokit::shapes {
namespace {

void forEachReferenced(Operation *user, const SymbolTable &symbols,
                       function_ref<void(Operation *)> visit) {
  if (std::optional<SymbolTable::UseRange> uses = SymbolTable::getSymbolUses(user))
    for (const SymbolTable::SymbolUse &use : *uses)
      if (Operation *symbol = symbols.lookup(use.getSymbolRef().getRootReference()))
        visit(symbol);
}

} // namespace

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() && isOpTriviallyDead(op))
      op->erase();
  });
}

FunctionSweeper::FunctionSweeper(ModuleOp module) {
  SymbolTable symbols(module);
  for (Operation &op : module)
    forEachReferenced(&op, symbols, [&](Operation *symbol) { referenced.insert(symbol); });
}

void FunctionSweeper::sweep(SymbolTable &symbols) {
  Block &top = symbols.getOp()->getRegion(0).front();
  SetVector<Operation *> live;
  for (Operation &op : top)
    if (auto function = dyn_cast<func::FuncOp>(op);
        !function || !function.isPrivate() || !isReferenced(function))
      live.insert(&op);
  for (size_t next = 0; next < live.size(); ++next)
    forEachReferenced(live[next], symbols, [&](Operation *symbol) { live.insert(symbol); });
  for (Operation &op : llvm::make_early_inc_range(top))
    if (!live.contains(&op))
      symbols.erase(&op);
}

} // namespace hlokit::shapes
