#include "hlokit/io/Program.h"
#include "hlokit/io/Registration.h"
#include "hlokit/transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {

constexpr StringRef kNeedsExpanding = R"(
!z = tensor<?xcomplex<f32>>
!q = tensor<!quant.uniform<i8:f32, 0.5>>
func.func @main(%z: !z, %q: !q) -> (tensor<complex<f32>>, !q, index) {
  %0 = stablehlo.tan %z : !z loc("f.py":1:2 to 3:4)
  %1 = stablehlo.sqrt %0 : !z
  %2 = stablehlo.dot %1, %z : (!z, !z) -> tensor<complex<f32>>
  %3 = stablehlo.tanh %q : !q
  %4 = shape.shape_of %z : !z -> tensor<1xindex>
  %5 = shape.num_elements %4 : tensor<1xindex> -> index
  return %2, %3, %5 : tensor<complex<f32>>, !q, index
})";

struct Expanders : testing::Test {
  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  OwningOpRef<ModuleOp> module =
      hlokit::readProgram(hlokit::copyBuffer(kNeedsExpanding, "program"), context.get());

  void expectExpanded() {
    ASSERT_TRUE(succeeded(verify(*module)));
    module->walk([](Operation *op) {
      EXPECT_FALSE((isa<stablehlo::DotOp, stablehlo::TanOp>(op))) << debugString(*op);
      EXPECT_NE(op->getName().getDialectNamespace(), "shape");
      if (isa<stablehlo::SqrtOp, stablehlo::TanhOp>(op))
        EXPECT_TRUE(getElementTypeOrSelf(op->getResult(0)).isF32()) << debugString(*op);
      if (auto range = dyn_cast<FileLineColRange>(op->getLoc()))
        EXPECT_EQ(range.getEndLine(), range.getStartLine());
    });
  }
};

TEST_F(Expanders, ThePatternsWorkInTheGreedyDriver) {
  RewritePatternSet patterns(context.get());
  stablehlo::populateStablehloCompatibilityExpanderPatterns(context.get(), &patterns, {1, 0, 0});
  stablehlo::populateStablehloComplexMathExpanderPatterns(context.get(), &patterns);
  stablehlo::populateStablehloLegalizeDeprecatedOpsPatterns(context.get(), &patterns);
  stablehlo::populateStablehloLegalizeQuantizedOpToQDQPatterns(context.get(), &patterns);
  stablehlo::populateShapeToStablehloPatterns(context.get(), &patterns);
  ASSERT_TRUE(succeeded(applyPatternsGreedily(*module, std::move(patterns))));
  expectExpanded();
}

TEST_F(Expanders, ThePassesNestAsInStablehlo) {
  PassManager passes(context.get());
  passes.addPass(stablehlo::createStablehloCompatibilityExpanderPass({"1.0.0"}));
  passes.addNestedPass<func::FuncOp>(stablehlo::createStablehloComplexMathExpanderPass());
  passes.addNestedPass<func::FuncOp>(stablehlo::createStablehloLegalizeDeprecatedOpsPass());
  passes.addNestedPass<func::FuncOp>(stablehlo::createShapeLegalizeToStablehloPass());
  stablehlo::createStablehloLowerQuantPipeline(passes);
  passes.addPass(stablehlo::createStablehloConvertToSignlessPass());
  ASSERT_TRUE(succeeded(passes.run(*module)));
  expectExpanded();
}

} // namespace
