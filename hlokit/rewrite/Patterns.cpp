#include "hlokit/rewrite/Patterns.h"

#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Functions.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

LogicalResult hlokit::applyPatterns(ModuleOp module, const FrozenRewritePatternSet &patterns,
                                    bool folds) {
  WalkResult result = module.walk([&](ModuleOp scope) -> WalkResult {
    SymbolTable symbols(scope);
    FunctionSweeper sweeper(scope);
    Callees callees(symbols);
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setListener(&callees).enableFolding(folds);
    config.enableConstantCSE(folds).setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    for (func::FuncOp function : scope.getOps<func::FuncOp>()) {
      if (failed(applyPatternsGreedily(function, patterns, config)))
        return emitError(function.getLoc(), "the rewrites of @")
               << function.getName() << " do not come to an end";
      eraseDeadOps(function, callees);
    }
    sweeper.sweep(symbols);
    return success();
  });
  return failure(result.wasInterrupted());
}
