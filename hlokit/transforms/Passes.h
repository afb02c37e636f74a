#pragma once

#include "hlokit/portable/Version.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace hlokit {

#define GEN_PASS_DECL
#include "hlokit/transforms/Passes.h.inc"

std::unique_ptr<mlir::Pass> createStablehloRefineArgumentsPass(mlir::TypeRange types);

// Given a configuration, the simplifying passes hand it to MLIR's greedy driver as it is.
std::unique_ptr<mlir::Pass>
createStablehloAggressiveFolderPass(StablehloAggressiveFolderPassOptions options,
                                    mlir::GreedyRewriteConfig config);
std::unique_ptr<mlir::Pass>
createStablehloAggressiveSimplificationPass(StablehloAggressiveSimplificationPassOptions options,
                                            mlir::GreedyRewriteConfig config);
std::unique_ptr<mlir::Pass> createStablehloTargetIndependentOptimizationPass(
    StablehloTargetIndependentOptimizationPassOptions options, mlir::GreedyRewriteConfig config);

/// The rewrites of `--stablehlo-aggressive-folder`.
void populateStablehloAggressiveFolderPatterns(mlir::MLIRContext *context,
                                               mlir::RewritePatternSet *patterns,
                                               const StablehloAggressiveFolderPassOptions &options,
                                               mlir::PatternBenefit benefit = 1);
inline void populateStablehloAggressiveFolderPatterns(mlir::MLIRContext *context,
                                                      mlir::RewritePatternSet *patterns,
                                                      mlir::PatternBenefit benefit = 1) {
  populateStablehloAggressiveFolderPatterns(context, patterns, {}, benefit);
}

/// Only identities and exact folds, which is what the arithmetic on sizes needs.
void populateStablehloShapeFolderPatterns(mlir::MLIRContext *context,
                                          mlir::RewritePatternSet *patterns,
                                          const StablehloAggressiveFolderPassOptions &options,
                                          mlir::PatternBenefit benefit = 1);
inline void populateStablehloShapeFolderPatterns(mlir::MLIRContext *context,
                                                 mlir::RewritePatternSet *patterns,
                                                 mlir::PatternBenefit benefit = 1) {
  populateStablehloShapeFolderPatterns(context, patterns, {}, benefit);
}

/// The rewrites of `--stablehlo-aggressive-simplification`.
void populateStablehloCanonicalizationPatterns(
    mlir::MLIRContext *context, mlir::RewritePatternSet *patterns,
    const StablehloAggressiveSimplificationPassOptions &options, mlir::PatternBenefit benefit = 1);
inline void populateStablehloCanonicalizationPatterns(mlir::MLIRContext *context,
                                                      mlir::RewritePatternSet *patterns,
                                                      mlir::PatternBenefit benefit = 1) {
  populateStablehloCanonicalizationPatterns(context, patterns, {}, benefit);
}

/// Removes the tuples and the invariant loop values of a program that comes from HLO.
void populateStablehloHloImportCanonicalizationPatterns(
    mlir::MLIRContext *context, mlir::RewritePatternSet *patterns,
    const StablehloAggressiveSimplificationPassOptions &options = {});

// The patterns of the expanders and of quantization, for a driver of your own.

void populateStablehloCompatibilityExpanderPatterns(mlir::MLIRContext *context,
                                                    mlir::RewritePatternSet *patterns,
                                                    Version target);
void populateStablehloComplexMathExpanderPatterns(mlir::MLIRContext *context,
                                                  mlir::RewritePatternSet *patterns);
void populateStablehloLegalizeDeprecatedOpsPatterns(mlir::MLIRContext *context,
                                                    mlir::RewritePatternSet *patterns);
/// Unlike the pass, these leave signatures alone, and put an `unrealized_conversion_cast` there.
void populateShapeToStablehloPatterns(mlir::MLIRContext *context,
                                      mlir::RewritePatternSet *patterns);
void populateStablehloLegalizeQuantizedOpToQDQPatterns(mlir::MLIRContext *context,
                                                       mlir::RewritePatternSet *patterns,
                                                       mlir::PatternBenefit benefit = 1);
void populateStablehloLegalizeQDQToQuantizedOpPatterns(mlir::MLIRContext *context,
                                                       mlir::RewritePatternSet *patterns);

/// Adds what takes a quantized program to one of integers and floats.
void createStablehloLowerQuantPipeline(mlir::OpPassManager &passes);

/// Makes the passes of this folder available by name in pass pipelines.
void registerTransformPasses();

} // namespace hlokit

// Where existing StableHLO code looks for them.
namespace mlir::stablehlo {
using hlokit::createChloLegalizeToStablehloPass;
using hlokit::createShapeLegalizeToStablehloPass;
using hlokit::createStablehloAggressiveFolderPass;
using hlokit::createStablehloAggressiveSimplificationPass;
using hlokit::createStablehloCanonicalizeDynamismPass;
using hlokit::createStablehloCheckShapeAssertionsPass;
using hlokit::createStablehloCompatibilityExpanderPass;
using hlokit::createStablehloComplexMathExpanderPass;
using hlokit::createStablehloConvertToSignlessPass;
using hlokit::createStablehloLegalizeDeprecatedOpsPass;
using hlokit::createStablehloLegalizeQDQToQuantizedOpPass;
using hlokit::createStablehloLegalizeQuantizedOpToQDQPass;
using hlokit::createStablehloLegalizeQuantToMathPass;
using hlokit::createStablehloLowerQuantPipeline;
using hlokit::createStablehloRefineArgumentsPass;
using hlokit::createStablehloRefineShapesPass;
using hlokit::createStablehloTargetIndependentOptimizationPass;
using hlokit::populateShapeToStablehloPatterns;
using hlokit::populateStablehloAggressiveFolderPatterns;
using hlokit::populateStablehloCanonicalizationPatterns;
using hlokit::populateStablehloCompatibilityExpanderPatterns;
using hlokit::populateStablehloComplexMathExpanderPatterns;
using hlokit::populateStablehloHloImportCanonicalizationPatterns;
using hlokit::populateStablehloLegalizeDeprecatedOpsPatterns;
using hlokit::populateStablehloLegalizeQDQToQuantizedOpPatterns;
using hlokit::populateStablehloLegalizeQuantizedOpToQDQPatterns;
using hlokit::populateStablehloShapeFolderPatterns;
using hlokit::StablehloAggressiveFolderPassOptions;
using hlokit::StablehloAggressiveSimplificationPassOptions;
using hlokit::StablehloCompatibilityExpanderPassOptions;
using hlokit::StablehloLegalizeDeprecatedOpsPassOptions;
using hlokit::StablehloTargetIndependentOptimizationPassOptions;
} // namespace mlir::stablehlo
