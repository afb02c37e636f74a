// The simplifier as existing StableHLO code reaches it.

#include "compat/stablehlo/transforms/optimization/Passes.h"
#include "hlokit/transforms/Transposes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::stablehlo;

namespace {

constexpr StringLiteral kProgram = R"(
  !t = tensor<2x2xf32>
  func.func @main(%x: !t) -> !t {
    %c = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !t
    %root = stablehlo.sqrt %c : !t
    %once = stablehlo.transpose %x, dims = [1, 0] : (!t) -> !t
    %twice = stablehlo.transpose %once, dims = [1, 0] : (!t) -> !t
    %pair = stablehlo.tuple %twice : tuple<!t>
    %member = stablehlo.get_tuple_element %pair[0] : (tuple<!t>) -> !t
    %sum = stablehlo.add %member, %root : !t
    return %sum : !t
  })";

struct Simplify : testing::Test {
  std::string opsLeft() {
    std::string names;
    module->walk([&](Operation *op) {
      if (isa<StablehloDialect>(op->getDialect()) && !isa<ConstantOp>(op))
        names += op->getName().stripDialect().str() + " ";
    });
    return StringRef(names).trim().str();
  }

  std::string afterPatterns() {
    GreedyRewriteConfig config;
    EXPECT_TRUE(succeeded(
        applyPatternsGreedily(*module, std::move(patterns), config.enableFolding(false))));
    return opsLeft();
  }

  LogicalResult runOnFunctions(std::unique_ptr<Pass> pass) {
    PassManager passes(context.get());
    passes.addNestedPass<func::FuncOp>(std::move(pass));
    return passes.run(*module);
  }

  std::unique_ptr<MLIRContext> context = hlokit::makeContext();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(kProgram, context.get());
  RewritePatternSet patterns{context.get()};
};

TEST_F(Simplify, RunsNestedInFunctions) {
  ASSERT_TRUE(succeeded(runOnFunctions(createStablehloTargetIndependentOptimizationPass())));
  EXPECT_EQ(opsLeft(), "add");
}

TEST_F(Simplify, TakesOptionsAndADriverConfiguration) {
  StablehloAggressiveFolderPassOptions options;
  options.foldOpElementLimit = 3;
  GreedyRewriteConfig config;
  ASSERT_TRUE(succeeded(
      runOnFunctions(createStablehloAggressiveFolderPass(options, config.enableFolding(false)))));
  EXPECT_EQ(opsLeft(), "sqrt transpose transpose add");
}

TEST_F(Simplify, ReportsAConfigurationThatIsTooTight) {
  std::string message;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &error) { message = error.str(); });
  GreedyRewriteConfig config;
  EXPECT_TRUE(failed(
      runOnFunctions(createStablehloAggressiveSimplificationPass({}, config.setMaxIterations(1)))));
  EXPECT_EQ(message, "the rewrites do not end within the limits that were set");
}

TEST_F(Simplify, FolderPatterns) {
  populateStablehloAggressiveFolderPatterns(context.get(), &patterns);
  EXPECT_EQ(afterPatterns(), "transpose transpose add");
}

TEST_F(Simplify, CanonicalizationPatterns) {
  populateStablehloCanonicalizationPatterns(context.get(), &patterns);
  EXPECT_EQ(afterPatterns(), "sqrt add");
}

TEST_F(Simplify, ShapeFolderPatterns) {
  populateStablehloShapeFolderPatterns(context.get(), &patterns, /*benefit=*/2);
  EXPECT_EQ(afterPatterns(), "sqrt transpose transpose add");
}

TEST_F(Simplify, HloImportPatterns) {
  populateStablehloHloImportCanonicalizationPatterns(context.get(), &patterns);
  EXPECT_EQ(afterPatterns(), "sqrt transpose transpose add");
}

TEST_F(Simplify, MergingTransposesDoesNothingElse) {
  hlokit::populateMergeTransposesPatterns(patterns);
  EXPECT_EQ(afterPatterns(), "sqrt tuple get_tuple_element add");
}

} // namespace
