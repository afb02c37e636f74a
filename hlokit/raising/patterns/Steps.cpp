#include "hlokit/raising/patterns/Steps.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/chlo/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

bool keepsDimensionsWhole(Operation *op) {
  if (isa_and_present<ConvertOp>(op))
    return op->getOperand(0).getType() == op->getResult(0).getType();
  if (isa_and_present<BroadcastInDimOp, TransposeOp>(op) &&
      tensorType(op->getOperand(0)).hasStaticShape())
    return true;
  std::optional<Factors> factors = isLayout(op) ? factorsOf(op) : std::nullopt;
  auto isWhole = [](const Factors::OfDimension &dimension) { return dimension.size() <= 1; };
  auto isPassedOn = [&](const Factors::OfDimension &dimension) {
    return dimension.empty() || llvm::is_contained(factors->results[0], dimension);
  };
  return factors && llvm::all_of(factors->results[0], isWhole) &&
         llvm::all_of(factors->operands[0], isPassedOn);
}

} // namespace

OpStep stepOf(Operation *op) {
  OpStep step{meaningOf(op), op->getOperands()};
  if (isa<chlo::SquareOp>(op))
    step = {MulOp::getOperationName(), {op->getOperand(0), op->getOperand(0)}};
  if (isa<DynamicIotaOp>(op))
    step = {IotaOp::getOperationName(), {}};
  if (isa<DynamicReshapeOp>(op))
    step = {ReshapeOp::getOperationName(), {op->getOperand(0)}};
  return step;
}

SmallVector<Value, 4> sourcesOf(Value value) {
  constexpr size_t kLongest = 64;
  SmallVector<Value, 4> sources = {value};
  while (sources.size() < kLongest && keepsDimensionsWhole(sources.back().getDefiningOp()))
    sources.push_back(sources.back().getDefiningOp()->getOperand(0));
  return sources;
}

StringAttr capturedName(BlockArgument argument) {
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
      .getArgAttrOfType<StringAttr>(argument.getArgNumber(), "hlokit.attribute");
}

} // namespace hlokit::raising
