#include "hlokit/compare/judge/Precision.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hlokit {

Precision Precision::of(ElementType type, MLIRContext *context) {
  Type element = toMlirType(type, context);
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  const llvm::fltSemantics &semantics = cast<FloatType>(element).getFloatSemantics();
  return {std::ldexp(1.0, 1 - int(APFloat::semanticsPrecision(semantics))),
          APFloat::getSmallestNormalized(semantics).convertToDouble(),
          APFloat::getLargest(semantics).convertToDouble()};
}

Precision coarsestPrecision(func::FuncOp function) {
  DenseSet<Type> elements;
  function->getParentOp()->walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      elements.insert(getElementTypeOrSelf(type));
  });
  for (Type type : function.getArgumentTypes())
    elements.insert(getElementTypeOrSelf(type));

  Precision coarsest = Precision::of(ElementType::F64, function.getContext());
  for (Type element : elements) {
    std::optional<ElementType> type = elementTypeOf(element);
    if (!type || !(isFloat(*type) || isComplex(*type)))
      continue;
    Precision each = Precision::of(*type, function.getContext());
    coarsest = {std::max(coarsest.epsilon, each.epsilon),
                std::max(coarsest.smallestNormal, each.smallestNormal),
                std::min(coarsest.largest, each.largest)};
  }
  return coarsest;
}

Slack Slack::of(ElementType type, MLIRContext *context) {
  if (!isFloat(type) && !isComplex(type))
    return {};
  Precision precision = Precision::of(type, context);
  double epsilon = precision.epsilon;
  // Many processors flush subnormal numbers to zero, but not those that f32 holds as normal ones.
  double least = precision.smallestNormal * (precision.smallestNormal < 1e-30 ? 1 : epsilon);
  if (!precision.isNarrow())
    return {64 * epsilon, 32 * epsilon, least};
  return {epsilon, epsilon / 4, least};
}

} // namespace hlokit
