#include "hlokit/rewrite/Guards.h"

#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Functions.h"

using namespace mlir;

namespace hlokit {

void stripGuards(ModuleOp module, function_ref<bool(Operation *)> mayGo) {
  SmallVector<Operation *> guards;
  module.walk([&](func::CallOp call) {
    if (isGuard(call) && (!mayGo || mayGo(call)))
      guards.push_back(call);
  });
  if (guards.empty())
    return;
  FunctionSweeper sweeper(module);
  for (Operation *guard : guards)
    guard->erase();
  eraseDeadOps(module);
  SymbolTable symbols(module);
  sweeper.sweep(symbols);
}

} // namespace hlokit
