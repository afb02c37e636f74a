#include "hlokit/transforms/expand/Batching.h"

#include "hlokit/ir/Annotations.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::expanding {
namespace {

constexpr StringLiteral kGatherNumbers = "dimension_numbers";

struct Batching {
  ArrayRef<int64_t> ofOperand, ofIndices, collapsed, indexed;
  int64_t vectorDimension;

  SmallVector<int64_t> allCollapsed() const {
    SmallVector<int64_t> all = joined(ofOperand, collapsed);
    llvm::sort(all);
    return all;
  }

  /// Indices are only sorted within each batch, so the batches must come first on both sides.
  bool staysSorted() const {
    return llvm::equal(ofIndices, dimensionRange(0, ofIndices.size())) &&
           llvm::is_sorted(joined(ofOperand, indexed));
  }
};

Batching batchingOf(Operation *op) {
  if (auto scatter = dyn_cast<ScatterOp>(op)) {
    ScatterDimensionNumbersAttr numbers = scatter.getScatterDimensionNumbers();
    return {numbers.getInputBatchingDims(), numbers.getScatterIndicesBatchingDims(),
            numbers.getInsertedWindowDims(), numbers.getScatterDimsToOperandDims(),
            numbers.getIndexVectorDim()};
  }
  auto numbers = op->getAttrOfType<GatherDimensionNumbersAttr>(kGatherNumbers);
  return {numbers.getOperandBatchingDims(), numbers.getStartIndicesBatchingDims(),
          numbers.getCollapsedSliceDims(), numbers.getStartIndexMap(), numbers.getIndexVectorDim()};
}

/// The indices' own element type, or a wider one if it cannot count the batches.
Type countingType(Value indices, const Batching &batching) {
  Type own = tensorType(indices).getElementType();
  int64_t last = 0;
  for (int64_t dimension : batching.ofIndices) {
    int64_t limit = extentsOf(indices)[dimension].limit();
    last = std::max<int64_t>(last, limit == kDynamic ? INT32_MAX : limit - 1);
  }
  if (llvm::isUIntN(elementBits(own) - !own.isUnsignedInteger(), last))
    return own;
  return IntegerType::get(own.getContext(), last > INT32_MAX ? 64 : 32);
}

Value withBatchIndices(TensorBuilder &builder, Value indices, const Batching &batching) {
  Type element = countingType(indices, batching);
  indices = builder.convert(indices, element);
  Sizes sizes = builder.sizesOf(indices);
  if (batching.vectorDimension == sizes.size()) {
    sizes.push_back(1);
    indices = builder.reshape(indices, sizes);
  }
  sizes[batching.vectorDimension] = 1;
  auto parts = llvm::map_to_vector(batching.ofIndices, [&](int64_t dimension) {
    return builder.iota(element, sizes, dimension);
  });
  parts.push_back(indices);
  return builder.emit<ConcatenateOp>(parts, batching.vectorDimension);
}

} // namespace

bool hasBatchingDimensions(Operation *op) {
  // No StableHLO op can compute with the `index` or `si32` elements that a scatter may have.
  auto scatter = dyn_cast<ScatterOp>(op);
  return !batchingOf(op).ofOperand.empty() &&
         (!scatter || isTensorOf(scatter.getScatterIndices().getType(), Elements::Integer));
}

Replacements emitWithoutBatching(TensorBuilder &builder, Operation *op) {
  Batching batching = batchingOf(op);
  SmallVector<Value> operands(op->getOperands());
  Value &indices = operands[op->getNumResults()];
  indices = withBatchIndices(builder, indices, batching);

  Operation *plain = copyWith(builder, op, operands);
  SmallVector<int64_t> indexed = joined(batching.ofOperand, batching.indexed);
  if (auto scatter = dyn_cast<ScatterOp>(plain))
    scatter.setScatterDimensionNumbersAttr(ScatterDimensionNumbersAttr::get(
        op->getContext(), scatter.getScatterDimensionNumbers().getUpdateWindowDims(),
        batching.allCollapsed(), {}, {}, indexed, batching.vectorDimension));
  else
    plain->setAttr(
        kGatherNumbers,
        GatherDimensionNumbersAttr::get(
            op->getContext(),
            op->getAttrOfType<GatherDimensionNumbersAttr>(kGatherNumbers).getOffsetDims(),
            batching.allCollapsed(), {}, {}, indexed, batching.vectorDimension));
  if (!batching.staysSorted())
    plain->setAttr("indices_are_sorted", builder.getBoolAttr(false));
  // Such a rule describes the old shape of the indices.
  plain->removeDiscardableAttr(kSdyShardingRule);
  return plain->getResults();
}

} // namespace hlokit::expanding
