#include "hlokit/analysis/Counters.h"

#include "hlokit/analysis/Literals.h"
#include "hlokit/ir/Annotations.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// The start and the limit; null unless the loop is counted.
std::pair<Value, Value> rangeOf(WhileOp loop) {
  Block &condition = loop.getCond().front();
  auto test = condition.getTerminator()->getOperand(0).getDefiningOp<CompareOp>();
  if (!test || isAnnotated(test) || test.getComparisonDirection() != ComparisonDirection::LT ||
      !comparesIntegers(test))
    return {};
  auto counter = dyn_cast<BlockArgument>(test.getLhs());
  if (!counter || counter.getOwner() != &condition ||
      (test.getRhs().getParentBlock() == &condition && !constantOf(test.getRhs())))
    return {};
  std::optional<llvm::APSInt> step = incrementOf(loop, counter.getArgNumber());
  if (!step || !step->isOne())
    return {};
  return {loop->getOperand(counter.getArgNumber()), test.getRhs()};
}

} // namespace

std::optional<llvm::APSInt> incrementOf(WhileOp loop, unsigned lane) {
  Block &body = loop.getBody().front();
  auto sum = body.getTerminator()->getOperand(lane).getDefiningOp<AddOp>();
  return sum && !isAnnotated(sum) && sum.getLhs() == body.getArgument(lane)
             ? integerOf(sum.getRhs())
             : std::nullopt;
}

bool isCounted(WhileOp loop) { return bool(rangeOf(loop).first); }

std::optional<double> tripCount(WhileOp loop) {
  auto [start, limit] = rangeOf(loop);
  auto from = start ? integerOf(start) : std::nullopt, to = start ? integerOf(limit) : std::nullopt;
  if (!from || !to)
    return std::nullopt;
  return *from < *to ? (*to - *from).roundToDouble() : 0;
}

} // namespace hlokit
