#include "hlokit/compare/watch/Quiet.h"

#include "hlokit/ir/Ops.h"
#include "hlokit/support/Diagnostics.h"
#include "mlir/IR/Matchers.h"

#include <thread>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {

QuietScope::QuietScope(MLIRContext *context)
    : handler(context, [this, thread = std::this_thread::get_id()](Diagnostic &diagnostic) {
        if (std::this_thread::get_id() != thread)
          return failure();
        if (error.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
          error = describe(diagnostic.getLocation()) + diagnostic.str();
        return success();
      }) {}

RunOptions withDeadline(RunOptions options, double seconds) {
  options.isCancelled = [outer = options.isCancelled, seconds, watch = Stopwatch()] {
    return watch.seconds() > seconds || (outer && outer());
  };
  return options;
}

bool mayNeverEnd(func::FuncOp function) {
  WalkResult walked = function->getParentOp()->walk([](WhileOp loop) {
    auto test = loop.getCond().front().back().getOperand(0).getDefiningOp<CompareOp>();
    auto counter = test ? dyn_cast<BlockArgument>(test.getLhs()) : nullptr;
    bool counts = counter && counter.getParentRegion() == &loop.getCond() &&
                  test.getComparisonDirection() == ComparisonDirection::LT &&
                  getElementTypeOrSelf(counter).isInteger() &&
                  matchPattern(test.getRhs(), m_Constant()) &&
                  matchPattern(loop->getOperand(counter.getArgNumber()), m_Constant());
    return counts ? WalkResult::advance() : WalkResult::interrupt();
  });
  return walked.wasInterrupted();
}

} // namespace hlokit
