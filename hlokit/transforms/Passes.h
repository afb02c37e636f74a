#pragma once

#include "hlokit/portable/Version.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

namespace hlokit {

#define GEN_PASS_DECL
#include "hlokit/transforms/Passes.h.inc"

std::unique_ptr<mlir::Pass> createStablehloRefineArgumentsPass(mlir::TypeRange types);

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
using hlokit::populateShapeToStablehloPatterns;
using hlokit::populateStablehloCompatibilityExpanderPatterns;
using hlokit::populateStablehloComplexMathExpanderPatterns;
using hlokit::populateStablehloLegalizeDeprecatedOpsPatterns;
using hlokit::populateStablehloLegalizeQDQToQuantizedOpPatterns;
using hlokit::populateStablehloLegalizeQuantizedOpToQDQPatterns;
using hlokit::StablehloCompatibilityExpanderPassOptions;
using hlokit::StablehloLegalizeDeprecatedOpsPassOptions;
} // namespace mlir::stablehlo
