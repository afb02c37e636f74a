// Each collective is verified by doing to its operand's sharding what it says, and comparing.

#include "hlokit/sdy/Checker.h"

namespace mlir::sdy {
namespace {

void appendMerging(AxisParts &parts, AxisPart next) {
  if (!parts.empty() && parts.back().adjoins(next) && next.size() > 1)
    parts.back().through = next.through;
  else
    parts.push_back(next);
}

/// The operand's sharding, on its way to that of the result.
class Transition : public Checker {
public:
  enum Leeway { kStrict, kOperandMayLackSharding, kDevicesMayMove };

  using Checker::Checker;

  template <typename OpType>
  LogicalResult start(OpType op, Leeway leeway = kStrict) {
    return start(op.getTensor(), op.getType(), op.getOutSharding(), leeway);
  }

  /// That the op's own axes are valid, and that there is a list of them for each dimension.
  LogicalResult perDimension(ArrayRef<AxisRefListAttr> lists) const {
    HLOKIT_TRY(count("", "the list of axes for each dimension", lists.size(), dimensions.size()));
    return axes("the op", llvm::to_vector_of<ArrayRef<AxisRefAttr>>(lists), grid);
  }

  /// That the op's own axes are valid, and in none of the `lists` of a sharding.
  LogicalResult apartFrom(ArrayRef<AxisRefAttr> own, ArrayRef<ArrayRef<AxisRefAttr>> lists,
                          StringRef whose) const {
    HLOKIT_TRY(axes("the op", {own}, grid));
    HLOKIT_TRY(inMeshOrder("its axes", own, grid));
    AxisParts parts = partsOf(own, grid);
    for (ArrayRef<AxisRefAttr> list : lists)
      for (AxisRefAttr axis : list)
        if (llvm::any_of(parts, std::bind_front(&AxisPart::overlaps, partOf(axis, grid))))
          return refuse("cannot work along ", spell(axis), ", which the sharding of the ", whose,
                        " uses");
    return success();
  }

  LogicalResult gather(size_t dimension, ArrayRef<AxisRefAttr> taken) {
    AxisParts &parts = dimensions[dimension];
    for (AxisRefAttr axis : llvm::reverse(taken)) {
      AxisPart part = partOf(axis, grid);
      if (parts.empty() || parts.back().axis != part.axis || parts.back().through != part.through ||
          part.before % parts.back().before)
        return refuse("cannot take ", spell(axis), " from dimension ", dimension,
                      " of the operand, whose sharding does not end in it");
      if (parts.back() == part)
        parts.pop_back();
      else
        parts.back().through = part.before;
    }
    return success();
  }

  void slice(size_t dimension, ArrayRef<AxisRefAttr> added) {
    for (AxisPart part : partsOf(added, grid))
      appendMerging(dimensions[dimension], part);
  }

  LogicalResult gatherEach(ArrayRef<AxisRefListAttr> lists) {
    HLOKIT_TRY(perDimension(lists));
    for (auto [dimension, list] : llvm::enumerate(lists))
      HLOKIT_TRY(gather(dimension, list));
    return arrive();
  }

  LogicalResult sliceEach(ArrayRef<AxisRefListAttr> lists) {
    HLOKIT_TRY(perDimension(lists));
    for (auto [dimension, list] : llvm::enumerate(lists))
      slice(dimension, list);
    return arrive();
  }

  LogicalResult arrive() const {
    for (auto [index, parts, given] : llvm::enumerate(dimensions, to.getDimShardings()))
      if (parts != partsOf(given.getAxes(), grid))
        return refuse("does not lead from ", spell(from), " to ", spell(given), " in dimension ",
                      index);
    return success();
  }

  /// That the result has partial values along the operand's unreduced axes and these, and no
  /// others.
  LogicalResult leavesUnreduced(ArrayRef<AxisRefListAttr> lists) const {
    AxisParts all = partsOf(from.getUnreducedAxes(), grid), merged;
    for (AxisRefListAttr list : lists)
      all.append(partsOf(list, grid));
    llvm::sort(all);
    for (AxisPart part : all)
      appendMerging(merged, part);
    if (merged == partsOf(to.getUnreducedAxes(), grid))
      return success();
    return refuse("out_sharding must be unreduced along the op's axes and those that are "
                  "unreduced in the operand");
  }

  LogicalResult reducesBy(ReductionOp reduction) const {
    if (from.getUnreducedAxes().empty() || from.getUnreducedAxes() == to.getUnreducedAxes() ||
        from.getReductionOp() == reduction)
      return success();
    return refuse("takes the ", stringifyReductionOp(reduction), " of values that are part of a ",
                  stringifyReductionOp(from.getReductionOp()));
  }

  TensorShardingAttr from, to;
  MeshAttr grid;
  SmallVector<AxisParts> dimensions;

private:
  LogicalResult start(Value operand, Type type, TensorShardingAttr result, Leeway leeway) {
    to = result;
    HLOKIT_TRY(sharding("out_sharding", to, type));
    grid = mesh(to);
    from = shardingOf(operand);
    if (!from && leeway != kOperandMayLackSharding)
      return refuse("needs an operand with a sharding");
    if (!from)
      from = TensorShardingAttr::get(
          getContext(), to.getMeshOrRef(),
          SmallVector<DimensionShardingAttr>(to.getRank(),
                                             DimensionShardingAttr::get(getContext(), {}, true)));
    HLOKIT_TRY(fits("the sharding of the operand", from, type));
    MeshAttr other = mesh(from);
    if (other != grid && (leeway != kDevicesMayMove || other.getAxes() != grid.getAxes()))
      return refuse("cannot lead from the mesh ", spell(other), " to ", spell(grid));
    HLOKIT_TRY(count("", "out_sharding", to.getRank(), from.getRank()));
    for (DimensionShardingAttr dimension : from.getDimShardings())
      dimensions.push_back(partsOf(dimension.getAxes(), grid));
    return success();
  }
};

} // namespace

LogicalResult AllGatherOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this));
  return step.gatherEach(getGatheringAxes());
}

LogicalResult AllSliceOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this, Transition::kOperandMayLackSharding));
  return step.sliceEach(getSlicingAxes());
}

LogicalResult AllToAllOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this));
  if (getParams().empty())
    return step.refuse("needs axes to move");
  SmallVector<ArrayRef<AxisRefAttr>> moved;
  SmallVector<int64_t> sources, ends;
  for (AllToAllParamAttr move : getParams()) {
    moved.push_back(move.getAxes());
    sources.push_back(move.getSrcDim());
    ends.append({move.getSrcDim(), move.getTgtDim()});
  }
  HLOKIT_TRY(step.axes("the op", moved, step.grid));
  HLOKIT_TRY(step.inRange("", "a move", ends, step.dimensions.size()));
  HLOKIT_TRY(step.unique("", "the list of sources and targets", ends));
  HLOKIT_TRY(step.sorted("", "the list of sources", sources));
  for (AllToAllParamAttr move : getParams()) {
    HLOKIT_TRY(step.gather(move.getSrcDim(), move.getAxes()));
    step.slice(move.getTgtDim(), move.getAxes());
  }
  return step.arrive();
}

LogicalResult CollectivePermuteOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this, Transition::kDevicesMayMove));
  if (step.from.getMeshOrRef() != step.to.getMeshOrRef() && step.mesh(step.from) == step.grid)
    return step.refuse("may change the mesh only for another order of devices");
  for (auto [index, parts, given] : llvm::enumerate(step.dimensions, step.to.getDimShardings()))
    if (int64_t pieces = pieceCount(partsOf(given.getAxes(), step.grid));
        pieces != pieceCount(parts))
      return step.refuse("must keep the ", pieceCount(parts), " piece(s) of dimension ", index,
                         ", but makes ", pieces);
  return success();
}

LogicalResult AllReduceOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this, Transition::kOperandMayLackSharding));
  HLOKIT_TRY(
      step.apartFrom(getReductionAxes(), ArrayRef(axisListsOf(step.from)).drop_back(), "operand"));
  HLOKIT_TRY(step.apartFrom(getReductionAxes(), {step.to.getUnreducedAxes()}, "result"));
  HLOKIT_TRY(step.reducesBy(getReductionOp()));
  return step.arrive();
}

LogicalResult ReduceScatterOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this, Transition::kOperandMayLackSharding));
  HLOKIT_TRY(step.reducesBy(getReductionOp()));
  return step.sliceEach(getReduceScatterAxes());
}

LogicalResult ShardedToUnreducedOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this));
  HLOKIT_TRY(step.gatherEach(getAxes()));
  return step.leavesUnreduced(getAxes());
}

LogicalResult ReplicatedToUnreducedOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Transition step(*this, symbols);
  HLOKIT_TRY(step.start(*this));
  if (getAxes().empty())
    return step.refuse("needs an axis");
  SmallVector<ArrayRef<AxisRefAttr>> inUse = axisListsOf(step.from);
  inUse.erase(inUse.end() - 2); // Those that are replicated.
  HLOKIT_TRY(step.apartFrom(getAxes(), inUse, "operand"));
  HLOKIT_TRY(step.leavesUnreduced(getAxesAttr()));
  return step.arrive();
}

} // namespace mlir::sdy
