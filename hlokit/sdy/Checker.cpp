#include "hlokit/sdy/Checker.h"

namespace mlir::sdy {

SmallVector<ArrayRef<AxisRefAttr>> axisListsOf(TensorShardingAttr sharding) {
  SmallVector<ArrayRef<AxisRefAttr>> lists;
  for (DimensionShardingAttr dimension : sharding.getDimShardings())
    lists.push_back(dimension.getAxes());
  lists.append({sharding.getReplicatedAxes(), sharding.getUnreducedAxes()});
  return lists;
}

LogicalResult Checker::axisExists(const Twine &what, AxisRefAttr axis, MeshAttr mesh) const {
  std::optional<unsigned> index = mesh.findAxis(axis.getName());
  if (!index)
    return refuse(what.str(), " has the axis ", spell(axis), ", which is not in its mesh ",
                  spell(mesh));
  SubAxisInfoAttr part = axis.getSubAxisInfo();
  if (!part)
    return success();
  int64_t whole = mesh.getAxes()[*index].getSize(), before = part.getPreSize(),
          size = part.getSize();
  if (before < 1 || size < 2 || size == whole || whole % before || whole / before % size)
    return refuse(what.str(), " has the sub-axis ", spell(axis),
                  ", which is no proper factor of an axis of size ", whole);
  return success();
}

LogicalResult Checker::axes(const Twine &what, ArrayRef<ArrayRef<AxisRefAttr>> lists,
                            MeshAttr mesh) const {
  SmallVector<std::pair<AxisPart, AxisRefAttr>, 8> all;
  for (ArrayRef<AxisRefAttr> list : lists) {
    for (auto [index, axis] : llvm::enumerate(list)) {
      HLOKIT_TRY(axisExists(what, axis, mesh));
      AxisPart part = partOf(axis, mesh);
      if (index && axis.getSubAxisInfo() && all.back().first.adjoins(part))
        return refuse(what.str(), " has ", spell(all.back().second), " and then ", spell(axis),
                      ", which must be written as one");
      all.emplace_back(part, axis);
    }
  }
  llvm::sort(all, llvm::less_first());
  for (auto [first, second] : llvm::zip(all, ArrayRef(all).drop_front(!all.empty())))
    if (first.first.overlaps(second.first))
      return refuse(what.str(), " uses an axis twice, as ", spell(first.second), " and as ",
                    spell(second.second));
  return success();
}

LogicalResult Checker::inMeshOrder(const Twine &what, ArrayRef<AxisRefAttr> axes,
                                   MeshAttr mesh) const {
  if (llvm::is_sorted(partsOf(axes, mesh)))
    return success();
  return refuse(what.str(), " must be in the order of the mesh ", spell(mesh));
}

LogicalResult Checker::notYetManual(const Twine &what, StringRef axis) const {
  for (Operation *outer = op; (outer = outer->getParentOp());)
    if (auto manual = dyn_cast<ManualComputationOp>(outer))
      for (StringAttr name : manual.getManualAxes())
        if (name == axis)
          return refuse(what.str(), " has the axis ", name,
                        ", which a manual computation around it has already taken");
  return success();
}

LogicalResult Checker::fits(const Twine &what, TensorShardingAttr sharding, Type type) const {
  MeshAttr grid = mesh(sharding);
  if (!grid)
    return refuse(what.str(), " names the mesh ", sharding.getMeshOrRef(),
                  ", which is not defined");
  if (auto tuple = dyn_cast_if_present<TupleType>(type); tuple && !grid.isMaximal()) {
    if (tuple.size() != 1)
      return refuse(what.str(), " is for one tensor, and cannot describe ", type);
    type = tuple.getType(0);
  }
  // Nothing tells the rank of another dialect's type.
  if (isa_and_present<OpaqueType>(type))
    return axes(what, axisListsOf(sharding), grid);
  auto shaped = dyn_cast_if_present<ShapedType>(type);
  if (!shaped || grid.isMaximal()) {
    if (!sharding.getRank() && sharding.getReplicatedAxes().empty() &&
        sharding.getUnreducedAxes().empty())
      return success();
    return refuse(what.str(), " can list neither dimensions nor axes, since it is ",
                  shaped ? "on one device" : "not of a tensor");
  }
  if (!shaped.hasRank() || shaped.getRank() != sharding.getRank())
    return refuse(what.str(), " has ", sharding.getRank(), " dimension(s), but the type is ", type);
  for (DimensionShardingAttr dimension : sharding.getDimShardings())
    if (dimension.getPriority() && dimension.getIsClosed() && dimension.getAxes().empty())
      return refuse(what.str(), " gives a priority to a dimension that can have no axis");
  HLOKIT_TRY(axes(what, axisListsOf(sharding), grid));
  HLOKIT_TRY(inMeshOrder("the replicated axes in " + what, sharding.getReplicatedAxes(), grid));
  return inMeshOrder("the unreduced axes in " + what, sharding.getUnreducedAxes(), grid);
}

LogicalResult Checker::sharding(const Twine &what, TensorShardingAttr sharding, Type type) const {
  HLOKIT_TRY(fits(what, sharding, type));
  for (ArrayRef<AxisRefAttr> list : axisListsOf(sharding))
    for (AxisRefAttr axis : list)
      HLOKIT_TRY(notYetManual(what, axis.getName()));
  return success();
}

LogicalResult Checker::shardings(StringRef what, TensorShardingPerValueAttr all,
                                 TypeRange types) const {
  ArrayRef<TensorShardingAttr> each = all.getShardings();
  // This says where an op without results, such as a callback, runs.
  if (types.empty() && each.size() == 1)
    return sharding("the sharding", each.front(), nullptr);
  if (each.size() != types.size())
    return refuse("has ", each.size(), " sharding(s) for ", types.size(), " ", what, "(s)");
  for (auto [index, one, type] : llvm::enumerate(each, types))
    HLOKIT_TRY(sharding("the sharding of " + what + " #" + Twine(index), one, type));
  return success();
}

} // namespace mlir::sdy
