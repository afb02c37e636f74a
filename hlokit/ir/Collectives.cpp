#include "hlokit/ir/Constants.h"
#include "hlokit/ir/Families.h"
#include "hlokit/ir/Regions.h"
#include "hlokit/ir/ResultShapes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::stablehlo {
namespace {

struct GroupRules {
  Constraint unique, range;
  /// The rule that the groups hold every process, where the op has one.
  std::optional<Constraint> complete = std::nullopt;
  /// Whether -1 may pad the shorter groups.
  bool ragged = false;
};

/// The ids of a table. A splat may claim any size, and two of its rows show all its faults.
SmallVector<int64_t> idsOf(DenseIntElementsAttr table) {
  if (table.isSplat() && checkedProduct(table.getType().getShape()).value_or(INT64_MAX) > 4)
    return SmallVector<int64_t>(4, table.getSplatValue<int64_t>());
  return llvm::to_vector(table.getValues<int64_t>());
}

LogicalResult checkGroups(const Rules &rules, const GroupRules &labels, Attribute groups) {
  auto table = dyn_cast<DenseIntElementsAttr>(groups);
  if (!table)
    return success();
  if (table.getType().getRank() != 2)
    return rules.broken("", "replica_groups must have rank 2, but is a ", table.getType());
  SmallVector<int64_t> ids = idsOf(table);
  if (labels.ragged)
    llvm::erase(ids, -1);
  HLOKIT_TRY(rules.atLeast(labels.range, "replica_groups", ids, 0));
  HLOKIT_TRY(rules.unique(labels.unique, "replica_groups", ids));
  for (int64_t id : ids)
    if (labels.complete && id >= std::ssize(ids))
      return rules.broken(labels.range, "replica_groups has ", ids.size(),
                          " ids, which must be those from 0 on, but one is ", id);
  return success();
}

/// The rules of an op that may number its processes globally. Its channel's id must then be at
/// least `leastChannel`.
template <typename OpType>
LogicalResult checkGlobalGroups(const Rules &rules, const GroupRules &labels, Constraint channel,
                                OpType op, int64_t leastChannel = 1) {
  HLOKIT_TRY(checkGroups(rules, labels, op.getReplicaGroups()));
  if (!op.getUseGlobalDeviceIds())
    return success();
  auto table = dyn_cast<DenseIntElementsAttr>(op.getReplicaGroups());
  if (table && table.empty())
    return rules.broken(*labels.complete,
                        "replica_groups must list the processes under use_global_device_ids");
  ChannelHandleAttr handle = op.getChannelHandleAttr();
  return rules.atLeast(channel, "the channel's handle under use_global_device_ids",
                       handle ? handle.getHandle() : 0, leastChannel);
}

LogicalResult checkComputation(const Rules &rules, Constraint constraint, Region &computation,
                               TypeRange operands) {
  for (Type operand : operands)
    HLOKIT_TRY(checkReducer(rules, {"computation", constraint, constraint}, computation, {operand},
                            {scalarOf(operand)}));
  return success();
}

void inferReduced(ValueRange operands, RegionRange regions, SmallVectorImpl<Type> &types) {
  for (Value operand : operands)
    types.push_back(
        tensorOf(extentsOf(operand), accumulatorElement(regions, 0, 0, operand.getType())));
}

/// The operands apart from the list of roots.
FailureOr<ValueRange> dataOperands(const Rules &rules, Constraint fixed, Constraint dynamic,
                                   ValueRange operands, bool hasDynamicRoot) {
  if (operands.size() <= static_cast<size_t>(hasDynamicRoot))
    return rules.broken(hasDynamicRoot ? dynamic : fixed, "needs an operand with data");
  if (!hasDynamicRoot)
    return operands;
  int64_t count = operands.size() - 1;
  RankedTensorType roots = tensorType(operands.back());
  if (roots.getShape() != ArrayRef(count) || !roots.getElementType().isInteger(32))
    return rules.broken(dynamic, "the roots must be a tensor<", count, "xi32>, but are ", roots);
  return operands.drop_back();
}

/// Holds `whole` to the shape of some `part`s that are joined along `dim`. How many they are may
/// depend on the number of partitions, which the op does not know.
LogicalResult checkParts(const Rules &rules, Constraint shape, Constraint divisible, int64_t dim,
                         RankedTensorType part, RankedTensorType whole) {
  Extents expected = extentsOf(part);
  expected[dim] = Extent();
  if (!areCompatible(expected, extentsOf(whole)))
    return rules.broken(shape, part, " and ", whole, " may differ only in dimension ", dim);
  int64_t partSize = part.getDimSize(dim), wholeSize = whole.getDimSize(dim);
  if (partSize == 0 || wholeSize == 0 ||
      (partSize != kDynamic && wholeSize != kDynamic && wholeSize % partSize != 0))
    return rules.broken(divisible, "in dimension ", dim, ", ", whole,
                        " must be a positive multiple of ", part);
  return success();
}

bool canBeAsync(Operation &op) {
  return isa<AllGatherOp, AllReduceOp, AllToAllOp, CollectiveBroadcastOp, CollectivePermuteOp,
             CollectiveReduceOp, ReduceScatterOp, SliceOp, DynamicSliceOp, DynamicUpdateSliceOp>(
      op);
}

LogicalResult inferProcessId(const Rules &rules, SmallVectorImpl<Type> &types) {
  types.push_back(scalarOf(IntegerType::get(rules.getContext(), 32, IntegerType::Unsigned)));
  return success();
}

/// A collective scales one dimension by the size of its groups, and keeps the others.
SmallVector<Type> scaledByGroups(Operation *op, int64_t dimension, bool grows) {
  auto groups = op->getAttrOfType<DenseIntElementsAttr>("replica_groups");
  // Otherwise a group also spans the partitions, whose number the op does not know.
  bool isWhole = !op->hasAttr("channel_handle") || op->hasAttr("use_global_device_ids");
  int64_t size = groups && isWhole && !groups.empty() ? groups.getType().getShape().back() : 0;
  return SmallVector<Type>(llvm::map_range(op->getOperands(), [&](Value operand) -> Type {
    Extents extents = extentsOf(operand);
    Extent &scaled = extents[dimension];
    if (size == 0 || !scaled.isStatic())
      scaled = {};
    else
      scaled = grows ? checkedProduct({scaled.size, size}).value_or(kDynamic) : scaled.size / size;
    return tensorOf(extents, getElementTypeOrSelf(operand));
  }));
}

} // namespace

LogicalResult verifyMeshSymbol(Operation *op, Attribute groups, SymbolTableCollection &symbols) {
  auto axes = dyn_cast<ReplicaGroupMeshAxesAttr>(groups);
  auto mesh = axes ? dyn_cast<FlatSymbolRefAttr>(axes.getMesh()) : nullptr;
  if (!mesh || symbols.lookupNearestSymbolFrom(op, mesh))
    return success();
  return Rules(op).broken("", "replica_groups names the mesh ", mesh, ", which is not defined");
}

LogicalResult checkSourceTargetPairs(const Rules &rules, DenseIntElementsAttr pairs) {
  ArrayRef<int64_t> shape = pairs.getType().getShape();
  if (shape.size() != 2 || shape[1] != 2)
    return rules.broken("C1", "source_target_pairs must have shape [N, 2], but has ", shape);
  SmallVector<int64_t> ids = idsOf(pairs), sides[2];
  for (auto [index, id] : llvm::enumerate(ids))
    sides[index % 2].push_back(id);
  HLOKIT_TRY(rules.unique("C2", "the list of sources", sides[0]));
  HLOKIT_TRY(rules.unique("C3", "the list of targets", sides[1]));
  return rules.atLeast("C4", "source_target_pairs", ids, 0);
}

SmallVector<Type> allGatherTypes(AllGatherOp op) {
  return scaledByGroups(op, op.getAllGatherDim(), /*grows=*/true);
}

LogicalResult AllGatherOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(checkGlobalGroups(rules, {"C2", "C4", "C3"}, "C5", *this, /*leastChannel=*/0));
  HLOKIT_TRY(rules.count("C6", "the list of results", getNumResults(), getNumOperands()));
  int64_t dim = getAllGatherDim();
  for (auto [operand, result] : llvm::zip(getOperands(), getResults())) {
    HLOKIT_TRY(rules.inRange("C1", "all_gather_dim", dim, tensorType(operand).getRank()));
    HLOKIT_TRY(rules.sameElement("C6", "an operand and its result",
                                 {operand.getType(), result.getType()}));
    HLOKIT_TRY(checkParts(rules, "C6", "C6", dim, tensorType(operand), tensorType(result)));
  }
  return success();
}

LogicalResult AllReduceOp::inferTypes(const Rules &, Adaptor op, SmallVectorImpl<Type> &types) {
  inferReduced(op.getOperands(), op.getRegions(), types);
  return success();
}

LogicalResult AllReduceOp::verify() {
  Rules rules(*this);
  HLOKIT_TRY(checkGlobalGroups(rules, {"C1", "C3", "C2", /*ragged=*/true}, "C4", *this));
  HLOKIT_TRY(checkComputation(rules, "C5", getComputation(), getOperandTypes()));
  return verifyInferredTypes(*this, "C6", "C7");
}

SmallVector<Type> reduceScatterTypes(ReduceScatterOp op) {
  return scaledByGroups(op, op.getScatterDimension(), /*grows=*/false);
}

LogicalResult ReduceScatterOp::verify() {
  Rules rules(*this);
  RankedTensorType operand = getOperand().getType();
  int64_t dim = getScatterDimension();
  HLOKIT_TRY(rules.inRange("C2", "scatter_dimension", dim, operand.getRank()));
  HLOKIT_TRY(checkGlobalGroups(rules, {"C3", "C5", "C4"}, "C6", *this));
  HLOKIT_TRY(checkComputation(rules, "C7", getComputation(), {operand}));
  HLOKIT_TRY(rules.count("C8", "the result's shape", getType().getRank(), operand.getRank()));
  HLOKIT_TRY(checkParts(rules, "C8", "C1", dim, getType(), operand));
  return rules.sameElement("C9", "the computation's result and the op's",
                           {accumulatorElement((*this)->getRegions(), 0, 0, operand), getType()});
}

LogicalResult AllToAllOp::inferTypes(const Rules &rules, Adaptor op, SmallVectorImpl<Type> &types) {
  int64_t split = op.getSplitDimension(), concat = op.getConcatDimension();
  int64_t count = op.getSplitCount();
  HLOKIT_TRY(rules.atLeast("C4", "split_count", count, 1));
  HLOKIT_TRY(checkGroups(rules, {"C5", "C7", "C6"}, op.getReplicaGroups()));
  if (auto table = dyn_cast<DenseIntElementsAttr>(op.getReplicaGroups())) {
    if (table.getType().getDimSize(0) == 0)
      return rules.broken("C6", "replica_groups must list the processes");
    HLOKIT_TRY(rules.count("C8", "a replica group", table.getType().getDimSize(1), count));
  }
  for (Value operand : op.getOperands()) {
    Extents extents = extentsOf(operand);
    HLOKIT_TRY(rules.inRange("C1", "split_dimension", split, extents.size()));
    HLOKIT_TRY(rules.inRange("C3", "concat_dimension", concat, extents.size()));
    Extent &parted = extents[split], &joined = extents[concat];
    if (parted.isStatic() && parted.size % count != 0)
      return rules.broken("C2", "size ", parted, " cannot be split in ", count);
    if (parted.limit() != kDynamic)
      parted = parted.withLimit(parted.limit() / count);
    if (joined.limit() != kDynamic) {
      std::optional<int64_t> size = checkedProduct({joined.limit(), count});
      if (!size)
        return rules.broken("C9", count, " times the size ", joined, " overflows");
      joined = joined.withLimit(*size);
    }
    types.push_back(tensorOf(extents, getElementTypeOrSelf(operand)));
  }
  return success();
}

LogicalResult AllToAllOp::verify() {
  HLOKIT_TRY(verifyInferredTypes(*this, "C9", "C9"));
  for (auto [operand, result] : llvm::zip(getOperandTypes(), getResultTypes()))
    HLOKIT_TRY(Rules(*this).sameElement("C9", "an operand and its result", {operand, result}));
  return success();
}

LogicalResult CollectiveBroadcastOp::inferTypes(const Rules &rules, Adaptor op,
                                                SmallVectorImpl<Type> &types) {
  FailureOr<ValueRange> data =
      dataOperands(rules, "C3", "C4", op.getOperands(), op.getHasDynamicRoot());
  HLOKIT_TRY(data);
  llvm::append_range(types, data->getTypes());
  return checkGroups(rules, {"C1", "C2"}, op.getReplicaGroups());
}

LogicalResult CollectiveBroadcastOp::verify() {
  Rules rules(*this);
  SmallVector<Type, 2> types;
  HLOKIT_TRY(inferTypes(rules, *this, types));
  HLOKIT_TRY(rules.count("C5", "the list of results", getNumResults(), types.size()));
  Constraint sameTypes = getHasDynamicRoot() ? "C4" : "C3";
  HLOKIT_TRY(rules.resultTypes(sameTypes, sameTypes, getResultTypes(), types));
  auto table = dyn_cast<DenseIntElementsAttr>(getReplicaGroups());
  if (!getHasDynamicRoot() || !table || table.empty())
    return success();
  int64_t groupSize = table.getType().getDimSize(1);
  for (int64_t root : constantIntegers(getOperands().back()).value_or(SmallVector<int64_t>()))
    if (root < 0 || root >= groupSize)
      return rules.broken("C6", "root ", root, " is no position in a group of ", groupSize);
  return success();
}

LogicalResult CollectiveReduceOp::inferTypes(const Rules &rules, Adaptor op,
                                             SmallVectorImpl<Type> &types) {
  FailureOr<ValueRange> data =
      dataOperands(rules, "C3", "C3", op.getOperands(), op.getHasDynamicRoot());
  HLOKIT_TRY(data);
  inferReduced(*data, op.getRegions(), types);
  return success();
}

LogicalResult CollectiveReduceOp::verify() {
  Rules rules(*this);
  SmallVector<Type, 2> types;
  HLOKIT_TRY(inferTypes(rules, *this, types));
  HLOKIT_TRY(checkGlobalGroups(rules, {"C1", "C2", "C2", /*ragged=*/true}, "", *this));
  HLOKIT_TRY(checkComputation(rules, "C4", getComputation(),
                              getOperands().take_front(types.size()).getTypes()));
  return rules.resultTypes("C3", "C4", getResultTypes(), types);
}

LogicalResult CollectivePermuteOp::inferTypes(const Rules &rules, Adaptor op,
                                              SmallVectorImpl<Type> &types) {
  types.push_back(op.getOperand().getType());
  return checkSourceTargetPairs(rules, op.getSourceTargetPairs());
}

LogicalResult CollectivePermuteOp::verify() {
  HLOKIT_TRY(verifyInferredTypes(*this, "C5", "C5"));
  return Rules(*this).sameElement("C5", "the operand and the result",
                                  {getOperand().getType(), getType()});
}

LogicalResult CrossReplicaSumOp::inferTypes(const Rules &, Adaptor op,
                                            SmallVectorImpl<Type> &types) {
  types.push_back(op.getOperand().getType());
  return success();
}
LogicalResult CrossReplicaSumOp::verify() { return verifyInferredTypes(*this, "", ""); }

LogicalResult AsyncStartOp::inferTypes(const Rules &rules, Adaptor op,
                                       SmallVectorImpl<Type> &types) {
  if (op.getRegions().empty())
    return rules.broken("C1", "needs a body");
  FailureOr<RegionTypes> signature = signatureOf(rules, "C1", "body", op.getBody());
  HLOKIT_TRY(signature);
  if (signature->results.size() != 1 || !isTensorOf(signature->results[0], Elements::Any))
    return rules.broken("C4", "body must return one tensor, but returns ", signature->results);
  types.push_back(FutureType::get(rules.getContext(), signature->results[0]));
  return success();
}

LogicalResult AsyncStartOp::verify() {
  Rules rules(*this);
  Block &body = getBody().front();
  if (!llvm::hasNItems(body, 2))
    return rules.broken("C1", "body must hold one op and a return, but holds ",
                        body.getOperations().size(), " ops");
  if (!canBeAsync(body.front()))
    return rules.broken("C2", "body must hold a collective or a slice, but holds ",
                        body.front().getName().getStringRef());
  TypeRange operands = getOperandTypes(), arguments = body.getArgumentTypes();
  if (arguments != operands)
    return rules.broken("C3", "body must take ", operands, ", but takes ", arguments);
  return verifyInferredTypes(*this, "C4", "C4");
}

LogicalResult AsyncDoneOp::inferTypes(const Rules &rules, Adaptor op,
                                      SmallVectorImpl<Type> &types) {
  auto future = dyn_cast<FutureType>(op.getOperand().getType());
  if (!future || future.getTypes().size() != 1)
    return rules.broken("I1", "the operand must be a future of one tensor, but is ",
                        op.getOperand().getType());
  types.push_back(future.getTypes().front());
  return success();
}
LogicalResult AsyncDoneOp::verify() { return verifyInferredTypes(*this, "C1", "C1"); }

LogicalResult ReplicaIdOp::inferTypes(const Rules &rules, Adaptor, SmallVectorImpl<Type> &types) {
  return inferProcessId(rules, types);
}
LogicalResult ReplicaIdOp::verify() { return verifyInferredTypes(*this, "", ""); }

LogicalResult PartitionIdOp::inferTypes(const Rules &rules, Adaptor, SmallVectorImpl<Type> &types) {
  return inferProcessId(rules, types);
}
LogicalResult PartitionIdOp::verify() { return verifyInferredTypes(*this, "", ""); }

} // namespace mlir::stablehlo
