#include "hlokit/transforms/Passes.h"
#include "hlokit/transforms/expand/Formulas.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

#define GEN_PASS_DEF_STABLEHLOCOMPLEXMATHEXPANDERPASS
#include "hlokit/transforms/Passes.h.inc"

namespace {

bool isPlainComplexFunction(Operation *op) {
  return isTensorOf(op->getResult(0).getType(), Elements::Complex) &&
         expanding::hasDefaultAccuracy(op);
}

struct ComplexMathExpander : impl::StablehloComplexMathExpanderPassBase<ComplexMathExpander> {
  void runOnOperation() override {
    expandAll(getOperation(), populateStablehloComplexMathExpanderPatterns);
  }
};

} // namespace

void populateStablehloComplexMathExpanderPatterns(MLIRContext *, RewritePatternSet *patterns) {
  using namespace expanding;
  addExpansions(*patterns,
                {{ExpOp::getOperationName(), isPlainComplexFunction, emitFormula<complexExp>},
                 {LogOp::getOperationName(), isPlainComplexFunction, emitFormula<complexLog>},
                 {Log1pOp::getOperationName(), isPlainComplexFunction, emitFormula<complexLog1p>},
                 {SqrtOp::getOperationName(), isPlainComplexFunction, emitFormula<complexSqrt>}});
}

} // namespace hlokit
