#include "hlokit/rewrite/Guards.h"

#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Functions.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace hlokit {
namespace {

struct CallInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *call, Operation *callee, bool) const final {
    auto function = dyn_cast<func::FuncOp>(callee);
    return function && function.getBody().hasOneBlock() && !function.getNoInline() &&
           !call->hasAttr("no_inline") && !isGuard(call);
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }

  void handleTerminator(Operation *terminator, ValueRange callResults) const final {
    for (auto [result, value] : llvm::zip(callResults, terminator->getOperands()))
      result.replaceAllUsesWith(value);
  }
};

} // namespace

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

void registerCallInliner(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *, func::FuncDialect *dialect) { dialect->addInterfaces<CallInliner>(); });
}

} // namespace hlokit
