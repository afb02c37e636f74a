#include "hlokit/transforms/shapes/ResultTypes.h"

#include "hlokit/analysis/Spellings.h"
#include "hlokit/chlo/RaggedDot.h"
#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Convolution.h"
#include "hlokit/ir/ResultShapes.h"
#include "hlokit/transforms/shapes/Sizes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::shapes {
namespace {

using Types = SmallVector<Type>;

Types leavesOf(TypeRange types) {
  Types leaves;
  TupleType::get(types.front().getContext(), types).getFlattenedTypes(leaves);
  return leaves;
}

/// `type`, whose leaves in turn take their shapes from the front of `shapes`.
Type withShapes(Type type, ArrayRef<Value> &shapes) {
  if (auto tuple = dyn_cast<TupleType>(type))
    return TupleType::get(type.getContext(), llvm::map_to_vector(tuple, [&](Type element) {
                            return withShapes(element, shapes);
                          }));
  return tensorOf(extentsIn(shapes.consume_front()), getElementTypeOrSelf(type));
}

FailureOr<Types> customCallTypes(CustomCallOp op) {
  auto indices = shapeOperandIndices(op);
  HLOKIT_TRY(indices);
  if (!indices->empty()) {
    auto operands = llvm::map_to_vector(*indices, [&](int64_t i) { return op.getOperand(i); });
    ArrayRef<Value> shapes = operands;
    return Types(
        llvm::map_range(op.getResultTypes(), [&](Type type) { return withShapes(type, shapes); }));
  }
  if (op.getCallTargetName() == "stablehlo.dynamic_rng_bit_generator" && op.getNumOperands() == 2 &&
      mayHoldSizes(op.getOperand(1).getType()))
    return Types{op.getOperand(0).getType(),
                 tensorOf(extentsIn(op.getOperand(1)), getElementTypeOrSelf(op.getOperand(1)))};
  if (isIdentityCall(op) || !meaningOfTarget(op.getCallTargetName()).empty())
    return Types(op.getOperandTypes());
  Types types(op.getResultTypes());
  for (auto alias : op.getOutputOperandAliases().getAsRange<OutputOperandAliasAttr>()) {
    ArrayRef<int64_t> path = alias.getOutputTupleIndices();
    if (alias.getOperandTupleIndices().empty() && path.size() == (types.size() > 1))
      types[path.empty() ? 0 : path[0]] = op.getOperand(alias.getOperandIndex()).getType();
  }
  return types;
}

Extents sliceExtents(RealDynamicSliceOp op, const SymbolTable &symbols) {
  Extents extents =
      distances(op.getStartIndices(), op.getLimitIndices(), op.getType().getRank(), symbols);
  auto strides = constantIntegers(op.getStrides());
  for (auto [dimension, extent] : llvm::enumerate(extents))
    if (extent.isStatic())
      extent = strides && (*strides)[dimension] > 0
                   ? llvm::divideCeilSigned(extent.size, (*strides)[dimension])
                   : kDynamic;
  return extents;
}

FailureOr<Types> inferredTypes(Operation *op) {
  Types types;
  auto inferring = dyn_cast<InferTypeOpInterface>(op);
  if (inferring)
    HLOKIT_TRY(inferring.inferReturnTypes(op->getContext(), op->getLoc(), op->getOperands(),
                                          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                                          op->getRegions(), types));
  return types;
}

} // namespace

FailureOr<SmallVector<int64_t>> shapeOperandIndices(CustomCallOp op) {
  Attribute listed = op->getDiscardableAttr("indices_of_shape_operands");
  if (!listed)
    return SmallVector<int64_t>();
  Rules rules(op);
  Types results = op.getNumResults() ? leavesOf(op.getResultTypes()) : Types();
  auto indices = integersOf(listed);
  if (!indices || indices->size() != results.size())
    return rules.broken("", "indices_of_shape_operands must hold an integer for each of ",
                        results.size(), " results, but is ", listed);
  HLOKIT_TRY(rules.inRange("", "indices_of_shape_operands", *indices, op.getNumOperands()));
  for (auto [index, result] : llvm::zip(*indices, results)) {
    Type shape = op.getOperand(index).getType();
    auto tensor = dyn_cast<RankedTensorType>(result);
    if (!tensor || !isTensorOf(shape, Elements::Integer | Elements::Index, 1) ||
        cast<RankedTensorType>(shape).getDimSize(0) != tensor.getRank())
      return rules.broken("", "operand ", index, " must hold the shape of ", result, ", but is ",
                          shape);
  }
  return *indices;
}

FailureOr<Types> deduceResultTypes(Operation *op, const SymbolTable &symbols) {
  auto single = [&](FailureOr<Extents> extents) -> FailureOr<Types> {
    HLOKIT_TRY(extents);
    return Types{tensorOf(*extents, getElementTypeOrSelf(op->getResult(0)))};
  };
  return llvm::TypeSwitch<Operation *, FailureOr<Types>>(op)
      .Case<DynamicBroadcastInDimOp, DynamicIotaOp, DynamicReshapeOp, RngOp>(
          [&](Operation *) { return single(extentsIn(op->getOperands().back())); })
      .Case<ConvertOp, UniformQuantizeOp, RngBitGeneratorOp>(
          [&](Operation *) { return Types(op->getOperandTypes()); })
      .Case([&](BitcastConvertOp op) { return single(bitcastExtents(op)); })
      .Case([&](RealDynamicSliceOp op) { return single(sliceExtents(op, symbols)); })
      .Case([&](DotOp op) { return single(dotExtents(op)); })
      .Case([&](DotGeneralOp op) { return single(dotGeneralExtents(op)); })
      .Case([&](chlo::RaggedDotOp op) { return single(chlo::raggedDotExtents(op)); })
      .Case<ConvolutionOp, DynamicConvOp>(
          [&](auto op) { return single(convolutionExtents(Rules(op), op)); })
      .Case<EinsumOp, UnaryEinsumOp>(
          [&](auto op) { return single(einsumExtents(op.getEinsumConfig(), op->getOperands())); })
      .Case([](AllGatherOp op) { return allGatherTypes(op); })
      .Case([](ReduceScatterOp op) { return reduceScatterTypes(op); })
      .Case([&](CustomCallOp op) { return customCallTypes(op); })
      .Default(inferredTypes);
}

} // namespace hlokit::shapes
