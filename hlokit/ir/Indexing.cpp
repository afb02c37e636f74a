#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Families.h"
#include "hlokit/ir/Regions.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

struct NamedDims {
  StringRef name;
  ArrayRef<int64_t> dims;
};

/// The dimension numbers of a gather or a scatter, which mirror each other.
struct IndexMapping {
  NamedDims window, collapsed, operandBatching, indicesBatching, indexMap;
  int64_t vectorDim;
};

/// The labels that an op gives to the shared rules.
struct MappingRules {
  Constraint rank, vectorDim, mapSize, windowOrder, windowRange, droppedOnce, collapsedOrder,
      collapsedRange, batchingOrder = {}, batchingRange = {}, pairedOnce = {}, pairedRange = {},
                      vectorNotPaired = {}, pairCount = {}, pairSizes = {}, mappedOnce, mapRange;
};
struct SliceRules {
  Constraint count, collapsed, batching, range;
};

constexpr MappingRules kGather{"C1",  "C2",  "C3",  "C4",  "C5",  "C6",  "C7",  "C8", "C10",
                               "C11", "C13", "C14", "C15", "C16", "C17", "C18", "C19"};
constexpr MappingRules kScatter{"C2",  "C22", "C19", "C7",  "C8",  "C9",  "C10", "C11", "C12",
                                "C13", "C14", "C15", "C16", "C17", "C18", "C20", "C21"};
// The specification has not yet numbered the rules on batching for this op.
constexpr MappingRules kDynamicGather{.rank = "C1",
                                      .vectorDim = "C2",
                                      .mapSize = "C3",
                                      .windowOrder = "C4",
                                      .windowRange = "C5",
                                      .droppedOnce = "C6",
                                      .collapsedOrder = "C6",
                                      .collapsedRange = "C7",
                                      .mappedOnce = "C9",
                                      .mapRange = "C10"};

IndexMapping mappingOf(GatherDimensionNumbersAttr dims) {
  return {{"offset_dims", dims.getOffsetDims()},
          {"collapsed_slice_dims", dims.getCollapsedSliceDims()},
          {"operand_batching_dims", dims.getOperandBatchingDims()},
          {"start_indices_batching_dims", dims.getStartIndicesBatchingDims()},
          {"start_index_map", dims.getStartIndexMap()},
          dims.getIndexVectorDim()};
}

IndexMapping mappingOf(ScatterDimensionNumbersAttr dims) {
  return {{"update_window_dims", dims.getUpdateWindowDims()},
          {"inserted_window_dims", dims.getInsertedWindowDims()},
          {"input_batching_dims", dims.getInputBatchingDims()},
          {"scatter_indices_batching_dims", dims.getScatterIndicesBatchingDims()},
          {"scatter_dims_to_operand_dims", dims.getScatterDimsToOperandDims()},
          dims.getIndexVectorDim()};
}

LogicalResult checkDisjoint(const Rules &rules, Constraint constraint, NamedDims a, NamedDims b) {
  if (b.dims.empty())
    return rules.unique(constraint, a.name, a.dims);
  return rules.unique(constraint, (a.name + " with " + b.name).str(), joined(a.dims, b.dims));
}

LogicalResult checkBatching(const Rules &rules, const MappingRules &labels, const IndexMapping &map,
                            ArrayRef<Extent> operand, ArrayRef<Extent> indices) {
  NamedDims batching = map.operandBatching, paired = map.indicesBatching;
  HLOKIT_TRY(rules.sorted(labels.batchingOrder, batching.name, batching.dims));
  HLOKIT_TRY(rules.inRange(labels.batchingRange, batching.name, batching.dims, operand.size()));
  HLOKIT_TRY(rules.unique(labels.pairedOnce, paired.name, paired.dims));
  HLOKIT_TRY(rules.inRange(labels.pairedRange, paired.name, paired.dims, indices.size()));
  if (llvm::is_contained(paired.dims, map.vectorDim))
    return rules.broken(labels.vectorNotPaired, paired.name, " must not hold index_vector_dim ",
                        map.vectorDim, ", but is ", paired.dims);
  HLOKIT_TRY(rules.count(labels.pairCount, paired.name, paired.dims.size(), batching.dims.size()));
  for (auto [dim, other] : llvm::zip(batching.dims, paired.dims))
    if (!areCompatible(operand[dim], indices[other]))
      return rules.broken(labels.pairSizes, "batching dimension ", dim, " has size ", operand[dim],
                          ", but dimension ", other, " of the indices has size ", indices[other]);
  return success();
}

LogicalResult checkMapping(const Rules &rules, const MappingRules &labels, const IndexMapping &map,
                           ArrayRef<Extent> operand, ArrayRef<Extent> indices) {
  auto [window, collapsed, batching, paired, indexMap, vectorDim] = map;
  size_t covered = window.dims.size() + collapsed.dims.size() + batching.dims.size();
  if (covered != operand.size())
    return rules.broken(labels.rank, window.name, ", ", collapsed.name, " and ", batching.name,
                        " must have ", operand.size(), " entries in all, but have ", covered);
  int64_t indicesRank = indices.size();
  HLOKIT_TRY(rules.inRange(labels.vectorDim, "index_vector_dim", vectorDim,
                           indicesRank + (vectorDim == indicesRank)));
  Extent vector = vectorDim < indicesRank ? indices[vectorDim] : Extent(1);
  if (!areCompatible(vector, Extent(indexMap.dims.size())))
    return rules.broken(labels.mapSize, "index vectors have ", vector, " entries, but ",
                        indexMap.name, " is ", indexMap.dims);
  HLOKIT_TRY(rules.sorted(labels.windowOrder, window.name, window.dims));
  HLOKIT_TRY(rules.unique(labels.windowOrder, window.name, window.dims));
  HLOKIT_TRY(rules.inRange(labels.windowRange, window.name, window.dims,
                           window.dims.size() + indicesRank - (vectorDim < indicesRank)));
  HLOKIT_TRY(checkDisjoint(rules, labels.droppedOnce, collapsed, batching));
  HLOKIT_TRY(rules.sorted(labels.collapsedOrder, collapsed.name, collapsed.dims));
  HLOKIT_TRY(rules.inRange(labels.collapsedRange, collapsed.name, collapsed.dims, operand.size()));
  HLOKIT_TRY(checkBatching(rules, labels, map, operand, indices));
  HLOKIT_TRY(checkDisjoint(rules, labels.mappedOnce, indexMap, batching));
  return rules.inRange(labels.mapRange, indexMap.name, indexMap.dims, operand.size());
}

/// The shape of all the slices together: a gather's result, or a scatter's largest updates.
Extents shapeOfSlices(const IndexMapping &map, ArrayRef<Extent> slice, ArrayRef<Extent> indices) {
  Extents shape(indices);
  if (map.vectorDim < std::ssize(indices))
    shape.erase(shape.begin() + map.vectorDim);
  Extents window = withoutDimensions(slice, joined(map.collapsed.dims, map.operandBatching.dims));
  for (auto [dim, extent] : llvm::zip(map.window.dims, window))
    shape.insert(shape.begin() + dim, extent);
  return shape;
}

LogicalResult checkSliceSizes(const Rules &rules, const SliceRules &labels, const IndexMapping &map,
                              ArrayRef<Extent> operand, ArrayRef<int64_t> sizes) {
  for (auto [dropped, label] : {std::pair{map.collapsed, labels.collapsed},
                                std::pair{map.operandBatching, labels.batching}})
    for (int64_t dim : dropped.dims)
      if (sizes[dim] > 1)
        return rules.broken(label, "dimension ", dim, " is in ", dropped.name,
                            ", so its slice size must be at most 1, but is ", sizes[dim]);
  for (auto [size, extent] : llvm::zip(sizes, operand))
    if (size < 0 || (extent.limit() != kDynamic && size > extent.limit()))
      return rules.broken(labels.range, "slice_sizes ", sizes, " must fit in the operand's shape ",
                          operand);
  return success();
}

template <typename Adaptor>
LogicalResult inferGather(const Rules &rules, const MappingRules &labels, SliceRules sliceLabels,
                          Adaptor op, int64_t sizeCount, std::optional<ArrayRef<int64_t>> sizes,
                          SmallVectorImpl<Type> &types) {
  IndexMapping map = mappingOf(op.getDimensionNumbers());
  Extents operand = extentsOf(op.getOperand()), indices = extentsOf(op.getStartIndices());
  HLOKIT_TRY(checkMapping(rules, labels, map, operand, indices));
  HLOKIT_TRY(rules.count(sliceLabels.count, "slice_sizes", sizeCount, operand.size()));
  Extents slice(operand.size());
  if (sizes) {
    HLOKIT_TRY(checkSliceSizes(rules, sliceLabels, map, operand, *sizes));
    slice.assign(sizes->begin(), sizes->end());
  }
  types.push_back(
      tensorOf(shapeOfSlices(map, slice, indices), getElementTypeOrSelf(op.getOperand())));
  return success();
}

LogicalResult checkUpdates(const Rules &rules, const IndexMapping &map, ArrayRef<Extent> updates,
                           ArrayRef<Extent> inputs, ArrayRef<Extent> indices) {
  Extents expected = shapeOfSlices(map, inputs, indices);
  // A window may be smaller than the inputs, and a dynamic one may turn out to be.
  for (int64_t dim : map.window.dims)
    expected[dim] = Extent(kDynamic, expected[dim].limit());
  if (areCompatible(updates, expected))
    return success();
  return rules.broken("C4", "the updates must have shape ", ArrayRef(expected), ", but have ",
                      updates);
}

} // namespace

LogicalResult GatherOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  return inferGather(rules, kGather, {"C20", "C9", "C12", "C21"}, op, op.getSliceSizes().size(),
                     op.getSliceSizes(), types);
}

LogicalResult GatherOp::verify() {
  HLOKIT_TRY(verifyInferredTypes(*this, "C22", "C23"));
  return Rules(*this).sameElement("C23", "the operand and the result",
                                  {getOperand().getType(), getType()});
}

Speculation::Speculatability GatherOp::getSpeculatability() {
  return getIndicesAreSorted() ? Speculation::NotSpeculatable : speculatabilityByShape(*this);
}

LogicalResult DynamicGatherOp::inferTypes(const Rules &rules, Adaptor op,
                                          SmallVectorImpl<Type> &types) {
  RankedTensorType list = tensorType(op.getSliceSizes());
  if (list.getRank() != 1 || list.isDynamicDim(0))
    return rules.broken("", "slice_sizes must be a list of static length, but is ", list);
  return inferGather(rules, kDynamicGather, {"C11", "C8", "C8", "C12"}, op, list.getDimSize(0),
                     constantIntegers(op.getSliceSizes()), types);
}
LogicalResult DynamicGatherOp::verify() { return verifyInferredTypes(*this, "C13", "C14"); }

LogicalResult ScatterOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  size_t count = op.getOperands().size();
  if (count < 3 || count % 2 == 0)
    return rules.broken("C5", "needs indices, at least one input, and an update for each, but has ",
                        count, " operands");
  FailureOr<Extents> inputs = rules.sameShape("C1", "the inputs", op.getInputs().getTypes());
  HLOKIT_TRY(inputs);
  FailureOr<Extents> updates = rules.sameShape("C3", "the updates", op.getUpdates().getTypes());
  HLOKIT_TRY(updates);
  IndexMapping map = mappingOf(op.getScatterDimensionNumbers());
  Extents indices = extentsOf(op.getScatterIndices());
  HLOKIT_TRY(checkMapping(rules, kScatter, map, *inputs, indices));
  HLOKIT_TRY(checkUpdates(rules, map, *updates, *inputs, indices));
  for (auto [index, input] : llvm::enumerate(op.getInputs()))
    types.push_back(
        tensorOf(extentsOf(input), accumulatorElement(op.getRegions(), 0, index, input.getType())));
  return success();
}

LogicalResult ScatterOp::verify() {
  Rules rules(*this);
  SmallVector<Type, 2> types;
  HLOKIT_TRY(inferTypes(rules, *this, types));
  auto updates =
      llvm::map_to_vector(getUpdates().getTypes(), [](Type t) -> Type { return scalarOf(t); });
  HLOKIT_TRY(checkReducer(rules, {"update_computation", "C23", "C6"}, getUpdateComputation(),
                          getInputs().getTypes(), updates));
  return rules.resultTypes("C24", "C25", getResultTypes(), types);
}

Speculation::Speculatability ScatterOp::getSpeculatability() {
  return getIndicesAreSorted() || getUniqueIndices() ? Speculation::NotSpeculatable
                                                     : speculatabilityByShape(*this);
}

} // namespace mlir::stablehlo
