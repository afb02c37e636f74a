#include "hlokit/transforms/shapes/StaticForms.h"

#include "hlokit/chlo/Ops.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Constants.h"
#include "hlokit/rewrite/Shardings.h"
#include "hlokit/transforms/shapes/ResultTypes.h"
#include "hlokit/transforms/shapes/Sizes.h"
#include "hlokit/transforms/shapes/Types.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::shapes {
namespace {

/// Custom calls by which JAX writes the dynamic forms that StableHLO lacks.
constexpr StringLiteral kDynamicTarget = "stablehlo.dynamic_";

/// Makes the static form of one op from its first operands, with the others as attributes.
class StaticForm {
public:
  explicit StaticForm(Operation *op) : op(op), builder(op) {}

  /// Null unless the trailing operands, one for each name, are constant. The op's attributes carry
  /// over where the new op has them too.
  Operation *create(StringRef name, ArrayRef<StringRef> lists) {
    if (op->getNumOperands() < lists.size())
      return nullptr;
    OperationState state(op->getLoc(), name, op->getOperands().drop_back(lists.size()),
                         op->getResultTypes(), op->getDiscardableAttrDictionary().getValue());
    for (StringAttr own : state.name.getAttributeNames())
      if (Attribute given = op->getInherentAttr(own).value_or(nullptr))
        state.attributes.set(own, given);
    for (auto [list, operand] : llvm::zip(lists, op->getOperands().take_back(lists.size()))) {
      auto values = constantIntegers(operand);
      if (!values)
        return nullptr;
      if (!list.empty())
        state.attributes.set(list, attributeFor(operand, *values));
    }
    if (state.name.hasTrait<OpTrait::OneRegion>())
      state.addRegion();
    return builder.create(state);
  }

  /// For an op whose last operand only repeats the shape of its last result.
  Operation *createOfShape(StringRef name) {
    auto sizes = op->getNumOperands() ? constantIntegers(op->getOperands().back()) : std::nullopt;
    auto type =
        op->getNumResults() ? dyn_cast<ShapedType>(op->getResults().back().getType()) : nullptr;
    bool agrees = sizes && type && type.hasStaticShape() && type.getShape() == ArrayRef(*sizes);
    return agrees ? create(name, {""}) : nullptr;
  }

private:
  Attribute attributeFor(Value operand, ArrayRef<int64_t> values) {
    RankedTensorType type = tensorType(operand);
    if (type.getRank() == 0)
      return builder.getI64IntegerAttr(values[0]);
    if (type.getRank() == 1)
      return builder.getDenseI64ArrayAttr(values);
    return DenseIntElementsAttr::get(type.clone(builder.getI64Type()), values);
  }

  Operation *op;
  OpBuilder builder;
};

/// A slice of known sizes at an unknown place is a `dynamic_slice`.
Operation *sliceOfKnownSizes(RealDynamicSliceOp op) {
  RankedTensorType type = op.getType();
  auto strides = constantIntegers(op.getStrides());
  Type index = getElementTypeOrSelf(op.getStartIndices());
  if (!type.hasStaticShape() || !strides || index.isIndex() ||
      !llvm::all_of(*strides, [](int64_t stride) { return stride == 1; }))
    return nullptr;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> starts;
  for (int64_t dimension : llvm::seq(type.getRank())) {
    Value start = SliceOp::create(builder, op.getStartIndices(), ArrayRef{dimension},
                                  ArrayRef{dimension + 1}, ArrayRef{int64_t{1}});
    starts.push_back(ReshapeOp::create(builder, RankedTensorType::get({}, index), start));
  }
  return DynamicSliceOp::create(builder, type, op.getOperand(), starts, type.getShape());
}

Operation *reduceWindowOf(CustomCallOp op, SymbolTable &symbols) {
  auto names = op.getCalledComputations().getAsRange<FlatSymbolRefAttr>();
  auto reducer = names.empty() ? nullptr : symbols.lookup<func::FuncOp>((*names.begin()).getAttr());
  if (!reducer || !reducer.getBody().hasOneBlock())
    return nullptr;
  Operation *created = StaticForm(op).create(
      "stablehlo.reduce_window",
      {"window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"});
  if (!created)
    return nullptr;
  IRMapping mapping;
  reducer.getBody().cloneInto(&created->getRegion(0), mapping);
  Operation *end = created->getRegion(0).front().getTerminator();
  OpBuilder builder(end);
  ReturnOp::create(builder, end->getLoc(), end->getOperands());
  end->erase();
  return created;
}

Operation *approximateTopKOf(CustomCallOp op) {
  auto configuration = op->getAttrOfType<DictionaryAttr>(kMhloBackendConfig);
  Operation *created =
      configuration ? StaticForm(op).create("stablehlo.custom_call", {"top_k"}) : nullptr;
  if (!created)
    return nullptr;
  NamedAttrList entries(configuration);
  entries.set("top_k", created->removeAttr("top_k"));
  created->setAttr(kMhloBackendConfig, entries.getDictionary(op.getContext()));
  cast<CustomCallOp>(created).setCallTargetName("ApproxTopK");
  return created;
}

LogicalResult dropShapeOperands(CustomCallOp op) {
  auto indices = shapeOperandIndices(op);
  HLOKIT_TRY(indices);
  if (indices->empty() || !areStatic(op.getResultTypes()))
    return success();
  BitVector dropped(op.getNumOperands());
  for (int64_t index : *indices)
    dropped.set(index);
  // Aliases name operands by position, which must not move.
  for (auto alias : op.getOutputOperandAliases().getAsRange<OutputOperandAliasAttr>())
    if (alias.getOperandIndex() >= dropped.find_first())
      return success();
  if (ArrayAttr layouts = op.getOperandLayoutsAttr()) {
    SmallVector<Attribute> kept;
    for (auto [index, layout] : llvm::enumerate(layouts))
      if (!dropped[index])
        kept.push_back(layout);
    op.setOperandLayoutsAttr(ArrayAttr::get(op.getContext(), kept));
  }
  op->eraseOperands(dropped);
  op->removeDiscardableAttr("indices_of_shape_operands");
  // It lists the operands, and sizes that were not known.
  op->removeDiscardableAttr(kSdyShardingRule);
  return success();
}

Operation *staticCustomCall(CustomCallOp op, SymbolTable &symbols) {
  StringRef target = op.getCallTargetName();
  if (!target.consume_front(kDynamicTarget) || op->hasAttr("indices_of_shape_operands"))
    return nullptr;
  if (target == "reduce_window")
    return reduceWindowOf(op, symbols);
  if (target == "top_k")
    return StaticForm(op).create("chlo.top_k", {"k"});
  if (target == "rng_bit_generator")
    return StaticForm(op).createOfShape("stablehlo.rng_bit_generator");
  return target == "approx_top_k" ? approximateTopKOf(op) : nullptr;
}

} // namespace

Operation *createStaticForm(Operation *op) {
  StaticForm form(op);
  return llvm::TypeSwitch<Operation *, Operation *>(op)
      .Case([&](DynamicBroadcastInDimOp op) {
        return isStatic(op.getOperand().getType())
                   ? form.createOfShape("stablehlo.broadcast_in_dim")
                   : nullptr;
      })
      .Case([&](DynamicIotaOp) { return form.createOfShape("stablehlo.iota"); })
      .Case([&](DynamicReshapeOp) { return form.createOfShape("stablehlo.reshape"); })
      .Case([&](DynamicConvOp) { return form.create("stablehlo.convolution", {"padding"}); })
      .Case([&](DynamicGatherOp) { return form.create("stablehlo.gather", {"slice_sizes"}); })
      .Case([&](DynamicPadOp) {
        return form.create("stablehlo.pad",
                           {"edge_padding_low", "edge_padding_high", "interior_padding"});
      })
      .Case([&](RealDynamicSliceOp op) {
        Operation *slice =
            form.create("stablehlo.slice", {"start_indices", "limit_indices", "strides"});
        return slice ? slice : sliceOfKnownSizes(op);
      })
      .Default(nullptr);
}

bool takesSizes(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return call.getCallTargetName().starts_with(kDynamicTarget) ||
           op->hasAttr("indices_of_shape_operands");
  return isa<DynamicBroadcastInDimOp, DynamicConvOp, DynamicGatherOp, DynamicIotaOp, DynamicPadOp,
             DynamicReshapeOp, RealDynamicSliceOp>(op);
}

FailureOr<Operation *> makeStatic(Operation *op, SymbolTable &symbols) {
  auto call = dyn_cast<CustomCallOp>(op);
  if (call)
    HLOKIT_TRY(dropShapeOperands(call));
  Operation *created = call ? staticCustomCall(call, symbols) : createStaticForm(op);
  if (!created)
    return op;
  if (failed(created->getName().verifyInvariants(created))) {
    created->erase();
    return failure();
  }
  OpBuilder builder(op);
  op->replaceAllUsesWith(carryAnnotations(builder, op, created->getResults()));
  op->erase();
  return created;
}

} // namespace hlokit::shapes
