#include "hlokit/sdy/Meshes.h"

#include "hlokit/ir/Annotations.h"
#include "hlokit/sdy/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::sdy {
namespace {

TensorShardingAttr shardingAt(TensorShardingPerValueAttr all, size_t index) {
  return all && index < all.getShardings().size() ? all.getShardings()[index] : nullptr;
}

MeshAttr findMesh(TensorShardingAttr sharding, Operation *user,
                  function_ref<Operation *(ModuleOp, StringAttr)> lookUp) {
  auto name = dyn_cast<FlatSymbolRefAttr>(sharding.getMeshOrRef());
  if (!name)
    return dyn_cast<MeshAttr>(sharding.getMeshOrRef());
  auto module = user->getParentOfType<ModuleOp>();
  auto mesh = dyn_cast_if_present<MeshOp>(module ? lookUp(module, name.getAttr()) : nullptr);
  return mesh ? mesh.getMesh() : nullptr;
}

} // namespace

LogicalResult MeshAxisAttr::verify(function_ref<InFlightDiagnostic()> emitError, StringRef name,
                                   int64_t size) {
  if (size < 1)
    return emitError() << "the axis \"" << Twine(name) << "\" needs a positive size, but has "
                       << size;
  return success();
}

LogicalResult MeshAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<MeshAxisAttr> axes, ArrayRef<int64_t> ids) {
  if (axes.size() > kMostAxes)
    return emitError() << "a mesh has more axes than the limit of " << kMostAxes;
  llvm::StringSet<> names;
  int64_t count = 1;
  for (MeshAxisAttr axis : axes) {
    if (!names.insert(axis.getName()).second)
      return emitError() << "a mesh has two axes named \"" << axis.getName() << "\"";
    if (llvm::MulOverflow(count, axis.getSize(), count))
      return emitError() << "a mesh has more devices than 64 bits can count";
  }
  if (ids.empty())
    return success();
  if (ids.size() != count)
    return emitError() << "a mesh of " << count << " device(s) has " << ids.size() << " device_ids";
  if (axes.empty())
    return ids[0] < 0 ? emitError() << "a mesh has the negative device id " << ids[0] : success();
  llvm::BitVector seen(count);
  for (int64_t id : ids) {
    if (id < 0 || id >= count || seen[id])
      return emitError() << "device_ids must hold each of 0 to " << count - 1 << " once, but has "
                         << id << (id < 0 || id >= count ? "" : " twice");
    seen.set(id);
  }
  return success();
}

int64_t MeshAttr::getTotalSize() const {
  int64_t count = 1;
  for (MeshAxisAttr axis : getAxes())
    count *= axis.getSize();
  return count;
}

std::optional<unsigned> MeshAttr::findAxis(StringRef name) const {
  for (auto [index, axis] : llvm::enumerate(getAxes()))
    if (axis.getName() == name)
      return index;
  return std::nullopt;
}

MeshAttr makeMesh(function_ref<InFlightDiagnostic()> emitError, MLIRContext *context,
                  ArrayRef<MeshAxisAttr> axes, ArrayRef<int64_t> ids) {
  if (failed(MeshAttr::verify(emitError, axes, ids)))
    return nullptr;
  return MeshAttr::get(context, axes,
                       !axes.empty() && llvm::is_sorted(ids) ? ids.take_front(0) : ids);
}

MeshAttr meshOf(TensorShardingAttr sharding, Operation *user, SymbolTableCollection &symbols) {
  return findMesh(sharding, user, [&](ModuleOp module, StringAttr name) {
    return symbols.lookupSymbolIn(module, name);
  });
}

MeshAttr meshOf(TensorShardingAttr sharding, Operation *user) {
  return findMesh(sharding, user,
                  [](ModuleOp module, StringAttr name) { return module.lookupSymbol(name); });
}

TensorShardingAttr shardingOf(Value value) {
  using Switch = TypeSwitch<Operation *, TensorShardingAttr>;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    unsigned index = argument.getArgNumber();
    if (!argument.getOwner()->isEntryBlock())
      return nullptr;
    return Switch(argument.getOwner()->getParentOp())
        .Case([&](func::FuncOp op) {
          return op.getArgAttrOfType<TensorShardingAttr>(index, hlokit::kSdySharding);
        })
        .Case<ManualComputationOp, NamedComputationOp>(
            [&](auto op) { return shardingAt(op.getInShardingsAttr(), index); })
        .Case([&](stablehlo::WhileOp op) { return shardingOf(op.getResult(index)); })
        .Case([&](stablehlo::AsyncStartOp op) { return shardingOf(op->getOperand(index)); })
        .Default(TensorShardingAttr());
  }
  unsigned index = cast<OpResult>(value).getResultNumber();
  return Switch(value.getDefiningOp())
      .Case<ShardingConstraintOp, ReshardOp, DataFlowEdgeOp>(
          [](auto op) { return op.getShardingAttr(); })
      .Case<AllGatherOp, AllReduceOp, AllSliceOp, AllToAllOp, CollectivePermuteOp, ReduceScatterOp,
            ReplicatedToUnreducedOp, ShardedToUnreducedOp>(
          [](auto op) { return op.getOutSharding(); })
      .Case<ManualComputationOp, NamedComputationOp>(
          [&](auto op) { return shardingAt(op.getOutShardingsAttr(), index); })
      .Default([&](Operation *op) {
        Attribute said = op->getDiscardableAttr(hlokit::kSdySharding);
        return shardingAt(dyn_cast_if_present<TensorShardingPerValueAttr>(said), index);
      });
}

AxisPart partOf(AxisRefAttr axis, MeshAttr mesh) {
  std::optional<unsigned> index = mesh.findAxis(axis.getName());
  assert(index && "the axis was verified");
  if (SubAxisInfoAttr part = axis.getSubAxisInfo())
    return {*index, part.getPreSize(), part.getPreSize() * part.getSize()};
  return {*index, 1, mesh.getAxes()[*index].getSize()};
}

AxisParts partsOf(ArrayRef<AxisRefAttr> axes, MeshAttr mesh) {
  return llvm::map_to_vector<2>(axes, [&](AxisRefAttr axis) { return partOf(axis, mesh); });
}

int64_t pieceCount(ArrayRef<AxisPart> parts) {
  int64_t count = 1;
  for (AxisPart part : parts)
    count *= part.size();
  return count;
}

AxisParts manualParts(ArrayRef<AxisRefAttr> axes, MeshAttr mesh, ArrayRef<StringAttr> manualAxes) {
  AxisParts parts;
  for (AxisRefAttr axis : axes)
    if (llvm::any_of(manualAxes, [&](StringAttr name) { return name == axis.getName(); }))
      parts.push_back(partOf(axis, mesh));
  return parts;
}

SmallVector<AxisParts> manualParts(TensorShardingAttr sharding, MeshAttr mesh, int64_t rank,
                                   ArrayRef<StringAttr> manualAxes) {
  // A sharding on one device lists no dimensions.
  SmallVector<AxisParts> parts(rank);
  for (auto [own, dimension] : llvm::zip(parts, sharding.getDimShardings()))
    own = manualParts(dimension.getAxes(), mesh, manualAxes);
  return parts;
}

SmallVector<int64_t> localShape(ArrayRef<int64_t> shape, ArrayRef<AxisParts> partsPerDimension) {
  SmallVector<int64_t> local(shape);
  for (auto [size, parts] : llvm::zip_equal(local, partsPerDimension))
    if (!ShapedType::isDynamic(size))
      size = llvm::divideCeilSigned(size, pieceCount(parts));
  return local;
}

int64_t strideOf(AxisPart part, MeshAttr mesh) {
  int64_t stride = 1;
  for (MeshAxisAttr axis : mesh.getAxes().drop_front(part.axis))
    stride *= axis.getSize();
  return stride / part.through;
}

} // namespace mlir::sdy
