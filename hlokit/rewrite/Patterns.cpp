#include "hlokit/rewrite/Patterns.h"

#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Functions.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <map>

using namespace mlir;

namespace hlokit {
namespace {

/// The rounds go down and up in turns: constants spread forwards, and deadness backwards, and
/// against the direction of a round either would advance by only one step.
LogicalResult rewriteFunction(Operation *function, const FrozenRewritePatternSet &patterns,
                              bool folds, Callees *callees) {
  constexpr int kMostRounds = 100;
  GreedyRewriteConfig config;
  config.setMaxIterations(1).setListener(callees).enableFolding(folds).enableConstantCSE(folds);
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  for (int round = 0; round < kMostRounds; ++round) {
    if (callees)
      eraseDeadOps(function, *callees);
    config.setUseTopDownTraversal(round % 2 == 0);
    if (succeeded(applyPatternsGreedily(function, patterns, config)))
      return success();
  }
  return emitError(function->getLoc(), "the rewrites of this function do not come to an end");
}

LogicalResult rewriteModule(ModuleOp module, const FrozenRewritePatternSet &patterns, bool folds) {
  SymbolTable symbols(module);
  FunctionSweeper sweeper(module);
  Callees callees(symbols);
  // Callees come first, since a function that loses its side effects may leave a call dead.
  std::multimap<int64_t, func::FuncOp> functions;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    functions.emplace(callees.summarize(function).depth, function);
  for (func::FuncOp function : llvm::make_second_range(functions))
    if (failed(rewriteFunction(function, patterns, folds, &callees)))
      return failure();
  sweeper.sweep(symbols);
  return success();
}

} // namespace

LogicalResult applyPatterns(Operation *root, const FrozenRewritePatternSet &patterns, bool folds) {
  if (!isa<ModuleOp>(root))
    return rewriteFunction(root, patterns, folds, nullptr);
  WalkResult result = root->walk(
      [&](ModuleOp module) { return WalkResult(rewriteModule(module, patterns, folds)); });
  return failure(result.wasInterrupted());
}

} // namespace hlokit
