#include "hlokit/analysis/Counters.h"
#include "hlokit/backends/expand/Expansions.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

constexpr double kMostUnrolledOps = 100'000;

/// Counts the ops of inner loops as often as they will be copied.
double unrolledOps(Operation *op) {
  double inside = 0;
  for (Region &region : op->getRegions())
    for (Operation &each : region.getOps())
      inside += unrolledOps(&each);
  auto loop = dyn_cast<WhileOp>(op);
  return 1 + inside * (loop ? tripCount(loop).value_or(1) : 1);
}

bool isShortCountedLoop(Operation *op) {
  auto loop = cast<WhileOp>(op);
  return tripCount(loop) && unrolledOps(op) <= kMostUnrolledOps &&
         llvm::all_of(loop.getCond().getOps(),
                      [](Operation &each) { return isMemoryEffectFree(&each); });
}

Replacements unroll(TensorBuilder &builder, Operation *op) {
  Block &body = cast<WhileOp>(op).getBody().front();
  Replacements values(op->getOperands());
  for (auto left = int64_t(tripCount(cast<WhileOp>(op)).value_or(0)); left > 0; --left) {
    IRMapping copies;
    copies.map(body.getArguments(), values);
    for (Operation &each : body.without_terminator())
      builder.clone(each, copies);
    values = llvm::map_to_vector<2>(body.getTerminator()->getOperands(),
                                    [&](Value value) { return copies.lookupOrDefault(value); });
  }
  return values;
}

constexpr NamedExpansion kLoop = {"counted_loop", {"stablehlo.while", isShortCountedLoop, unroll}};

} // namespace

ArrayRef<NamedExpansion> loopExpansions() { return kLoop; }

} // namespace hlokit::targets
