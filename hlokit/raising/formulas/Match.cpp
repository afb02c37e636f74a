#include "hlokit/raising/formulas/Match.h"

using namespace mlir;
using hlokit::catalogue::Reach;

namespace hlokit::raising {
namespace {

/// A program may apply the scale while the groups are still a dimension of their own.
Index withChannelsMerged(const Axes &axes, Index index, const AxisList &ofParameters) {
  auto isChannel = [&](const AxisList &list) {
    return !list.empty() && axes.without(list, ofParameters).empty();
  };
  auto *first = std::adjacent_find(index.begin(), index.end(), [&](auto &slow, auto &fast) {
    return isChannel(slow) && isChannel(fast);
  });
  if (first != index.end()) {
    first->append(first[1]);
    index.erase(first + 1);
  }
  return index;
}

/// The rows of a group norm leave out dimension 0 and the slow part of one other, the channels.
std::optional<Placement> placeGroups(const Formula &formula, const Index &index,
                                     const AxisList &ofParameters, Builder builder) {
  const Axes &axes = formula.axes;
  if (index.size() < 2 || !axes.within(index[0], formula.rowAxes).empty())
    return std::nullopt;
  AxisList groups = axes.without(axes.without(axes.leaves(index), index[0]), formula.rowAxes);
  AxisList telling = groups;
  telling.append(ofParameters);
  auto holdsAll = [&](const AxisList &list) { return axes.without(telling, list).empty(); };
  const auto *channels = std::find_if(index.begin() + 1, index.end(), holdsAll);
  if (telling.empty() || channels == index.end() || ShapedType::isDynamic(axes.size(*channels)) ||
      !axes.same(ArrayRef<Axis>(axes.leaves(*channels)).take_front(groups.size()), groups))
    return std::nullopt;

  // These are layer norms too, and would be written as such.
  std::optional<SmallVector<int64_t>> rowDimensions = axes.dimensionsOf(index, formula.rowAxes);
  bool isBareSequence = ofParameters.empty() && axes.same(*channels, groups) && rowDimensions &&
                        rowDimensions->size() == 1;
  bool isOneGroupOfFeatures =
      groups.empty() && (channels == &index.back() || axes.same(*channels, formula.rowAxes));
  if (isBareSequence || isOneGroupOfFeatures)
    return std::nullopt;
  return Placement{index,
                   {*channels},
                   {{"groups", builder.getI64IntegerAttr(axes.size(groups))},
                    {"channel_axis", builder.getI64IntegerAttr(channels - index.begin())}}};
}

} // namespace

std::optional<Placement> place(Raiser &raiser, Formula &formula, const Piece &piece,
                               const Reading &reading) {
  Axes &axes = formula.axes;
  const catalogue::FormulaSpec &spec = *reading.spec;
  const Index &index = piece.result->index;
  Builder builder(piece.result->op);
  AxisList ofParameters;
  for (unsigned input : {reading.scale, reading.bias})
    if (input != 0)
      ofParameters.append(axes.leaves(piece.inputs[input]->index));
  if (spec.reach == Reach::Groups) {
    // With no scale and no bias, only the reshape that follows shows the groups.
    Index whole = ofParameters.empty() ? raiser.afterLayoutOps(axes, *piece.result).index : index;
    if (!axes.without(ofParameters, formula.rowAxes).empty())
      whole = withChannelsMerged(axes, whole, ofParameters);
    return placeGroups(formula, whole, ofParameters, builder);
  }

  auto refuse = [&](StringRef reason) {
    raiser.refuse(spec.name, reason);
    return std::nullopt;
  };
  std::optional<SmallVector<int64_t>> dimensions = axes.dimensionsOf(index, formula.rowAxes);
  if (spec.reach == Reach::Axis) {
    if (!dimensions || dimensions->size() != 1)
      return refuse("it is not along exactly one dimension");
    return Placement{index, {}, {{"axis", builder.getI64IntegerAttr(dimensions->front())}}};
  }
  if (!dimensions)
    return refuse("it is not over whole dimensions");
  if (!axes.without(ofParameters, formula.rowAxes).empty())
    return std::nullopt;
  if (spec.parameters == 2 && reading.scale == 0 && dimensions->front() == 0 &&
      !axes.same(axes.within(formula.frame, formula.rowAxes), formula.frame))
    return refuse("it is over the batch, so it is part of a batch norm");

  Placement placement{index};
  for (int64_t dimension : *dimensions)
    placement.parameters.push_back(index[dimension]);
  placement.attributes = {{"axes", builder.getI64TensorAttr(*dimensions)}};
  return placement;
}

bool isKnownFormula(Raiser &raiser, const Verdict &verdict) {
  if (verdict.readings.empty() && !verdict.nearest.empty())
    raiser.refuse(verdict.nearest, verdict.difference.reason, verdict.difference.error);
  return !verdict.readings.empty();
}

bool isToRaise(Raiser &raiser, const Piece &piece, const Reading &reading) {
  if (piece.losesPrecision())
    return raiser.refuse(reading.spec->name, "it rounds to a narrower type within");
  return raiser.wants(reading.spec->name);
}

CompositeInfo announceReading(Raiser &raiser, const Piece &piece, const Reading &reading,
                              ArrayRef<NamedAttribute> ofRows) {
  const catalogue::FormulaSpec &spec = *reading.spec;
  Builder builder(piece.result->op);
  SmallVector<NamedAttribute> attributes(ofRows);
  if (!spec.number.name.empty())
    attributes.emplace_back(spec.number.name, builder.getF32FloatAttr(reading.number));
  if (!spec.word.name.empty())
    attributes.emplace_back(spec.word.name, builder.getStringAttr(reading.word));
  return raiser.announce(spec.name, attributes, piece.result->op->getLoc());
}

} // namespace hlokit::raising
