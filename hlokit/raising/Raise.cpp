#include "hlokit/raising/Raise.h"

#include "hlokit/rewrite/Functions.h"

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit::raising {

void forEachFunction(ModuleOp module, function_ref<bool(CompositeOp)> isRaised,
                     function_ref<void(Rewriter &, Outliner &)> raise) {
  Outliner outliner(module);
  Callees callees(outliner.symbolTable());
  DenseSet<Operation *> candidates, called, helpers;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      candidates.insert(function);
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk([&](Operation *op) {
      func::FuncOp callee = callees.calleeOf(op);
      if (auto composite = dyn_cast<CompositeOp>(op); composite && isRaised(composite))
        candidates.erase(callee);
      else if (callee && !composite && called.insert(callee).second && isHelper(callee, callees))
        helpers.insert(callee);
    });

  (void)rewriteLiveFunctions(outliner.symbolTable(), helpers, [&](func::FuncOp function) {
    if (candidates.contains(function)) {
      Rewriter rewriter(function, callees, helpers);
      raise(rewriter, outliner);
    }
    return success();
  });
}

bool RaiseOptions::isRaised(CompositeOp op) const {
  auto [space, name] = op.getName().split('.');
  return space == "chlo" || (space == "hlokit" && llvm::is_contained(operationNames, name)) ||
         renamed.contains(op.getName());
}

void raiseOperations(ModuleOp module, const RaiseOptions &options) {
  auto isRaised = [&](CompositeOp op) { return options.isRaised(op); };
  forEachFunction(module, isRaised, [&](Rewriter &rewriter, Outliner &outliner) {
    Raiser raiser(rewriter, outliner, options);
    // An attention takes in the constant factors of its operands, which may end one of the others.
    raiseNorms(raiser);
    raiseActivations(raiser);
    raiseRopes(raiser);
    raiseMaskedSoftmaxes(raiser);
    raiseAttentions(raiser);
    raiseSoftmaxes(raiser);
  });
}

} // namespace hlokit::raising
