#include "hlokit/ir/Families.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

/// A vector with an entry for each feature, and the label of the rule that says so.
struct PerFeature {
  Constraint constraint;
  StringRef name;
  Value value;
};

/// The type of a vector with an entry for each feature of the first operand.
FailureOr<Type> inferFeatures(const Rules &rules, ValueRange operands, int64_t featureIndex,
                              ArrayRef<PerFeature> vectors) {
  Extents extents = extentsOf(operands.front());
  HLOKIT_TRY(rules.inRange("C1", "feature_index", featureIndex, extents.size()));
  HLOKIT_TRY(rules.sameBaselineElement("C2", "the operands", operands.getTypes()));
  Extent known = extents[featureIndex];
  for (const PerFeature &vector : vectors) {
    Extents own = extentsOf(vector.value);
    if (!areCompatible(own, ArrayRef(known)))
      return rules.broken(vector.constraint, vector.name, " must have an entry for each of ", known,
                          " features, but is ", vector.value.getType());
    known = mostSpecific(known, own.front());
  }
  return Type(tensorOf(extents[featureIndex], getElementTypeOrSelf(operands.front())));
}

/// `shapes` holds the label of the rule on the shape of each result.
template <typename OpType>
LogicalResult verifyBatchNorm(OpType op, ArrayRef<Constraint> shapes) {
  Rules rules(op);
  SmallVector<Type, 3> types;
  HLOKIT_TRY(OpType::inferTypes(rules, op, types));
  for (auto [shape, result, expected] : llvm::zip(shapes, op->getResultTypes(), types))
    HLOKIT_TRY(rules.resultTypes(shape, "C2", result, expected));
  return success();
}

} // namespace

LogicalResult BatchNormInferenceOp::inferTypes(const Rules &rules, Adaptor op,
                                               SmallVectorImpl<Type> &types) {
  types.push_back(op.getOperand().getType());
  return inferFeatures(rules, op.getOperands(), op.getFeatureIndex(),
                       {{"C3", "scale", op.getScale()},
                        {"C4", "offset", op.getOffset()},
                        {"C5", "mean", op.getMean()},
                        {"C6", "variance", op.getVariance()}});
}
LogicalResult BatchNormInferenceOp::verify() { return verifyBatchNorm(*this, {"C7"}); }

LogicalResult BatchNormTrainingOp::inferTypes(const Rules &rules, Adaptor op,
                                              SmallVectorImpl<Type> &types) {
  FailureOr<Type> features =
      inferFeatures(rules, op.getOperands(), op.getFeatureIndex(),
                    {{"C3", "scale", op.getScale()}, {"C4", "offset", op.getOffset()}});
  HLOKIT_TRY(features);
  types.append({op.getOperand().getType(), *features, *features});
  return success();
}
LogicalResult BatchNormTrainingOp::verify() { return verifyBatchNorm(*this, {"C7", "C5", "C6"}); }

LogicalResult BatchNormGradOp::inferTypes(const Rules &rules, Adaptor op,
                                          SmallVectorImpl<Type> &types) {
  FailureOr<Type> features = inferFeatures(rules, op.getOperands(), op.getFeatureIndex(),
                                           {{"C5", "scale", op.getScale()},
                                            {"C4", "mean", op.getMean()},
                                            {"C4", "variance", op.getVariance()}});
  HLOKIT_TRY(features);
  types.append({op.getOperand().getType(), *features, *features});
  return rules.sameShape("C3", "the operand and grad_output",
                         {op.getOperand().getType(), op.getGradOutput().getType()});
}
LogicalResult BatchNormGradOp::verify() { return verifyBatchNorm(*this, {"C3", "C4", "C4"}); }

} // namespace mlir::stablehlo
