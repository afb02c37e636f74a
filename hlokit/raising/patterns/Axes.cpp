#include "hlokit/raising/patterns/Match.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::patterns {
namespace {

/// A name for each dimension of a value. Those of size 1 have none.
using Axes = SmallVector<int, 6>;
constexpr int kUnit = -1;

Axes without(const Axes &axes, ArrayRef<int64_t> first, ArrayRef<int64_t> second = {}) {
  Axes rest;
  for (auto [dimension, axis] : llvm::enumerate(axes))
    if (!llvm::is_contained(first, dimension) && !llvm::is_contained(second, dimension))
      rest.push_back(axis);
  return rest;
}

Axes picked(const Axes &axes, ArrayRef<int64_t> dimensions) {
  return llvm::map_to_vector<6>(dimensions, [&](int64_t dimension) { return axes[dimension]; });
}

/// Dimensions whose place in the example must be their place in the program.
struct Anchor {
  enum Role { Argument, Result, Marked, Internal } role;
  Axes axes;
};

/// The dimensions on one side of a match, joined wherever they run along the same index.
class AxisNames {
public:
  AxisNames(const Match &match, Side side) : side(side) {
    for (const Node &node : match.nodes)
      ofNodes.push_back(fresh(node.values[side]));
    for (const Edge &result : match.results)
      anchors.push_back({Anchor::Result, follow(match, result)});
    for (auto [node, axes] : llvm::zip(match.nodes, ofNodes)) {
      auto operands =
          llvm::map_to_vector(node.operands, [&](const Edge &e) { return follow(match, e); });
      if (node.kind == Node::Kind::Argument)
        anchors.push_back({Anchor::Argument, axes});
      else if (node.kind == Node::Kind::Computed)
        connect(node, operands, axes);
      else if (!isSplat(node))
        anchors.push_back({Anchor::Internal, axes});
    }
    for (Anchor &anchor : anchors)
      for (int &axis : anchor.axes)
        axis = axis == kUnit ? kUnit : classes.findLeader(axis);
  }

  SmallVector<Anchor> anchors;

private:
  static bool isSplat(const Node &node) {
    return node.kind == Node::Kind::Constant &&
           isa<SplatElementsAttr>(node.op(kExample)->getAttr("value"));
  }

  Axes fresh(Value value) {
    Axes axes;
    if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
      for (int64_t size : tensor.getShape())
        axes.push_back(size == 1 ? kUnit : count++);
    classes.grow(count);
    return axes;
  }

  void join(ArrayRef<int> a, ArrayRef<int> b) {
    for (auto [x, y] : llvm::zip(a, b))
      if (x != kUnit && y != kUnit)
        classes.join(x, y);
  }

  Axes follow(const Match &match, const Edge &edge) {
    Axes axes = fresh(edge.values[side]);
    if (!isSplat(match.nodes[edge.node]))
      for (auto [axis, dimension] : llvm::zip(ofNodes[edge.node], edge.dimensions[side]))
        if (dimension != kNoDimension)
          join(axis, axes[dimension]);
    return axes;
  }

  void connect(const Node &node, ArrayRef<Axes> operands, const Axes &result) {
    Operation *op = node.op(side), *example = node.op(kExample);
    SmallVector<int64_t> marked = markedDimensions(op);
    if (!markedDimensions(example).empty() || !marked.empty() || isa<ReduceOp, DotGeneralOp>(op))
      anchors.push_back({Anchor::Marked, picked(operands.empty() ? result : operands[0], marked)});
    if (isa<ReduceOp>(op)) {
      for (const Axes &input : operands.take_front(operands.size() / 2)) {
        join(input, operands[0]);
        join(without(input, marked), result);
      }
    } else if (auto dot = dyn_cast<DotGeneralOp>(op)) {
      connectDot(dot.getDotDimensionNumbers(), operands[0], operands[1], result);
    } else if (example->hasTrait<Pointwise>() || node.op(kProgram)->hasTrait<Pointwise>() ||
               isa<ConcatenateOp, ReverseOp, SortOp, IotaOp, DynamicIotaOp>(op)) {
      for (const Axes &operand : operands)
        join(operand, result);
    } else {
      connectByPosition(node, operands, result);
    }
  }

  void connectDot(DotDimensionNumbersAttr numbers, const Axes &lhs, const Axes &rhs,
                  const Axes &result) {
    ArrayRef<int64_t> lhsBatch = numbers.getLhsBatchingDimensions();
    ArrayRef<int64_t> rhsBatch = numbers.getRhsBatchingDimensions();
    ArrayRef<int64_t> lhsSummed = numbers.getLhsContractingDimensions();
    ArrayRef<int64_t> rhsSummed = numbers.getRhsContractingDimensions();
    join(picked(lhs, lhsSummed), picked(rhs, rhsSummed));
    Axes expected = picked(lhs, lhsBatch);
    join(expected, picked(rhs, rhsBatch));
    expected.append(without(lhs, lhsBatch, lhsSummed));
    expected.append(without(rhs, rhsBatch, rhsSummed));
    join(expected, result);
  }

  /// For an op that has no rule here, each dimension must keep its place. Those in front of any
  /// that the op changes pass through.
  void connectByPosition(const Node &node, ArrayRef<Axes> operands, const Axes &result) {
    anchors.push_back({Anchor::Internal, result});
    for (const Axes &operand : operands)
      anchors.push_back({Anchor::Internal, operand});
    if (operands.empty() || result.empty() || operands[0].empty())
      return;
    ArrayRef<int64_t> before = tensorType(node.operands[0].values[kExample]).getShape();
    ArrayRef<int64_t> after = tensorType(node.values[kExample]).getShape();
    int64_t kept = std::ranges::mismatch(before, after).in1 - before.begin();
    kept += static_cast<int64_t>(result.size()) - static_cast<int64_t>(after.size());
    join(ArrayRef(operands[0]).take_front(std::max<int64_t>(kept, 0)), result);
  }

  Side side;
  int count = 0;
  llvm::IntEqClasses classes;
  SmallVector<Axes> ofNodes;
};

/// The pairs of axes at equal distances from the end. One that is missing counts as of size 1.
auto aligned(const Anchor &example, const Anchor &program) {
  SmallVector<std::pair<int, int>> pairs;
  for (auto [x, y] : llvm::zip_longest(llvm::reverse(example.axes), llvm::reverse(program.axes)))
    pairs.emplace_back(x.value_or(kUnit), y.value_or(kUnit));
  return pairs;
}

/// Whether a dimension that the example lacks is where it is in the result, from either end.
bool passesThrough(const Axes &axes, const Axes &result, int axis) {
  auto here = llvm::find(axes, axis), there = llvm::find(result, axis);
  return llvm::count(axes, axis) == 1 && llvm::count(result, axis) == 1 &&
         (here - axes.begin() == there - result.begin() ||
          axes.end() - here == result.end() - there);
}

} // namespace

SmallVector<int64_t> markedDimensions(Operation *op) {
  using List = SmallVector<int64_t>;
  return llvm::TypeSwitch<Operation *, List>(op)
      .Case<ReduceOp, ReverseOp>([](auto op) {
        List dimensions(op.getDimensions());
        llvm::sort(dimensions);
        return dimensions;
      })
      .Case([](DotGeneralOp op) {
        return List(op.getDotDimensionNumbers().getLhsContractingDimensions());
      })
      .Case([](ConcatenateOp op) { return List{static_cast<int64_t>(op.getDimension())}; })
      .Case([](SortOp op) {
        int64_t dimension = op.getDimension();
        return List{dimension < 0 ? dimension + tensorType(op.getOperand(0)).getRank() : dimension};
      })
      .Case<IotaOp, DynamicIotaOp>(
          [](auto op) { return List{static_cast<int64_t>(op.getIotaDimension())}; })
      .Default(List());
}

Objection compareAxes(const Match &match) {
  constexpr const char *kOtherAxes = "it works along other dimensions";
  AxisNames example(match, kExample), program(match, kProgram);
  auto anchors = llvm::zip(example.anchors, program.anchors);
  DenseMap<int, int> toProgram, toExample;
  for (auto [ours, theirs] : anchors) {
    if (ours.role == Anchor::Marked && ours.axes.size() != theirs.axes.size())
      return kOtherAxes;
    for (auto [x, y] : aligned(ours, theirs))
      if (x != kUnit && y != kUnit &&
          (toProgram.try_emplace(x, y).first->second != y ||
           toExample.try_emplace(y, x).first->second != x))
        return kOtherAxes;
  }
  for (auto [ours, theirs] : anchors)
    for (auto [x, y] : aligned(ours, theirs)) {
      // An argument may be broadcast where the example's is not.
      if (x != kUnit && y == kUnit && ours.role != Anchor::Argument && toProgram.contains(x))
        return kOtherAxes;
      if (x == kUnit && y != kUnit &&
          (toExample.contains(y) || ours.role == Anchor::Marked ||
           !passesThrough(theirs.axes, program.anchors.front().axes, y)))
        return kOtherAxes;
    }
  return {};
}

} // namespace hlokit::patterns
