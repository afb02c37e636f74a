#include "hlokit/transforms/shapes/Cleanup.h"

#include "hlokit/composite/Callees.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace hlokit::shapes {

void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() && isOpTriviallyDead(op))
      op->erase();
  });
}

FunctionSweeper::FunctionSweeper(ModuleOp module) {
  SymbolTable symbols(module);
  if (std::optional<SymbolTable::UseRange> uses =
          SymbolTable::getSymbolUses(&module.getBodyRegion()))
    for (const SymbolTable::SymbolUse &use : *uses)
      if (auto function = symbols.lookup<func::FuncOp>(use.getSymbolRef().getRootReference())) {
        referenced.insert(function);
        if (function.isPrivate())
          adopt(function);
      }
}

void FunctionSweeper::sweep(SymbolTable &symbols) {

  (void)rewriteLiveFunctions(symbols, mayGo, [](func::FuncOp) { return success(); });
}

} // namespace hlokit::shapes
