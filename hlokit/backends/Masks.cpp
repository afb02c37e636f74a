#include "hlokit/backends/Masks.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

enum class Fill { Zero, Lowest };

Value filled(OpBuilder &builder, Value like, Type element, Fill fill) {
  const llvm::fltSemantics &semantics = cast<FloatType>(element).getFloatSemantics();
  APFloat value = fill == Fill::Zero ? APFloat::getZero(semantics)
                                     : APFloat::getLargest(semantics, /*Negative=*/true);
  Attribute splat = DenseElementsAttr::get(tensorType(like).clone(element), value);
  return ConstantOp::create(builder, like.getLoc(), splat);
}

Operation *soleUser(Value value) { return value.hasOneUse() ? *value.user_begin() : nullptr; }

} // namespace

Value additiveFormOf(Value mask, FloatType element) {
  OpBuilder builder(mask.getContext());
  builder.setInsertionPointAfterValue(mask);
  Value zero = filled(builder, mask, element, Fill::Zero);
  Value lowest = filled(builder, mask, element, Fill::Lowest);
  return SelectOp::create(builder, mask.getLoc(), mask, zero, lowest);
}

SplitMask::SplitMask(OpBuilder &builder, Value additive) : additive(additive) {
  Value lowest = filled(builder, additive, getElementTypeOrSelf(additive), Fill::Lowest);
  isAllowed =
      CompareOp::create(builder, additive.getLoc(), additive, lowest, ComparisonDirection::GT);
}

void SplitMask::addBiasToScores() {
  SmallVector<Operation *> path;
  Operation *user = soleUser(isAllowed);
  for (; isa_and_present<BroadcastInDimOp, DynamicBroadcastInDimOp, DynamicReshapeOp, NotOp,
                         ReshapeOp, TransposeOp>(user);
       user = soleUser(user->getResult(0)))
    path.push_back(user);
  auto select = dyn_cast_if_present<SelectOp>(user);
  if (!select || !isTensorOf(select.getType(), Elements::Float) ||
      tensorType(select.getPred()).getRank() != select.getType().getRank())
    return;
  // A scale that comes after the mask must not apply to the bias.
  Value scores = select;
  while (isa_and_present<ConvertOp, DivOp, MulOp>(user = soleUser(scores)))
    scores = user->getResult(0);

  ImplicitLocOpBuilder builder(select.getLoc(), select.getContext());
  builder.setInsertionPointAfterValue(scores);
  Value zero = filled(builder, additive, getElementTypeOrSelf(additive), Fill::Zero);
  Value bias = SelectOp::create(builder, isAllowed, additive, zero);
  Type element = getElementTypeOrSelf(scores);
  if (element != getElementTypeOrSelf(bias))
    bias = ConvertOp::create(builder, bias, element);
  for (Operation *step : path) {
    if (isa<NotOp>(step))
      continue;
    Operation *copy = builder.clone(*step);
    copy->setOperand(0, bias);
    bias = copy->getResult(0);
    bias.setType(tensorType(bias).clone(element));
  }
  auto sum = AddOp::create(builder, scores.getType(), scores, bias);
  scores.replaceAllUsesExcept(sum, sum);
}

} // namespace hlokit
