#include "hlokit/chlo/Ops.h"
#include "hlokit/rewrite/Erase.h"
#include "hlokit/rewrite/Functions.h"
#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/shapes/StaticForms.h"

using namespace mlir;

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOCANONICALIZEDYNAMISMPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

struct CanonicalizeDynamism : impl::StablehloCanonicalizeDynamismPassBase<CanonicalizeDynamism> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    FunctionSweeper sweeper(module);
    WalkResult result = module.walk(
        [&](Operation *op) { return WalkResult(LogicalResult(shapes::makeStatic(op, symbols))); });
    if (result.wasInterrupted())
      return signalPassFailure();
    eraseDeadOps(module);
    sweeper.sweep(symbols);
  }
};

} // namespace
} // namespace hlokit
