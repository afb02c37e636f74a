#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/chlo/Ops.h"
#include "hlokit/composite/Passes.h"
#include "hlokit/rewrite/Functions.h"

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {

#define GEN_PASS_DEF_DEFINECOMPOSITESPASS
#include "hlokit/composite/Passes.h.inc"

namespace {

void giveDefinitions(ModuleOp module) {
  FunctionSweeper sweeper(module);
  Outliner outliner(module);
  SmallVector<CompositeOp> known;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk([&](CompositeOp op) {
      if (catalogue::lookup(op.getName()))
        known.push_back(op);
    });
  for (CompositeOp op : known) {
    OpBuilder builder(op);
    CompositeOp defined = outliner.create(
        builder, op.getLoc(), {op.getName().str()}, op.getOperands(),
        [&](OpBuilder &inside, ValueRange arguments) {
          TensorBuilder tensors(op.getLoc(), inside);
          return SmallVector<Value>(catalogue::buildDefinition(tensors, op, arguments));
        });
    op.setDecompositionAttr(defined.getDecompositionAttr());
    sweeper.adopt(outliner.symbolTable().lookup(defined.getDecomposition()));
    defined.erase();
  }
  sweeper.sweep(outliner.symbolTable());
}

struct DefineComposites : impl::DefineCompositesPassBase<DefineComposites> {
  void runOnOperation() override {
    if (failed(catalogue::verifyAll(getOperation())))
      return signalPassFailure();
    getOperation().walk(giveDefinitions);
  }
};

} // namespace
} // namespace hlokit
