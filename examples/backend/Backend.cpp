// A tiny back end: it has a kernel for the tanh form of gelu, and inlines every other composite.
// Usage: acme-backend PROGRAM

#include "hlokit/composite/Passes.h"
#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace {

struct UseGeluKernel : OpRewritePattern<stablehlo::CompositeOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(stablehlo::CompositeOp op,
                                PatternRewriter &rewriter) const override {
    if (op.getName() != "hlokit.gelu" ||
        op.getCompositeAttributes().get("approximate") != rewriter.getStringAttr("tanh"))
      return failure();
    NamedAttribute target("call_target_name", rewriter.getStringAttr("acme_gelu"));
    rewriter.replaceOpWithNewOp<stablehlo::CustomCallOp>(op, op.getResultTypes(), op.getInputs(),
                                                         ArrayRef(target));
    return success();
  }
};

} // namespace

int main(int argc, char **argv) {
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  OwningOpRef<ModuleOp> module = hlokit::loadProgram(argc > 1 ? argv[1] : "-", context.get());
  if (!module)
    return 1;

  RewritePatternSet patterns(context.get());
  patterns.add<UseGeluKernel>(context.get());
  walkAndApplyPatterns(*module, std::move(patterns));

  PassManager passes(context.get());
  passes.addPass(hlokit::createInlineCompositesPass());
  passes.addPass(createSymbolDCEPass());
  if (failed(passes.run(*module)))
    return 1;
  hlokit::printProgram(*module, llvm::outs());
  return 0;
}
