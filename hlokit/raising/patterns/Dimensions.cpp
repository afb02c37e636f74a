// Whether the same dimensions meet in an example and in the program.
//
// Each side gives every dimension an axis, and joins those that its ops tie together. In
// `x - max(x, -1)[..., None]` that leaves two for a 3x5 example, and three for a 2x4x8 program:
//
//   example   x [i][j]       reduced [j]    result [i][j]
//   program   x [a][b][c]    reduced [c]    result [a][b][c]
//
// Read from the end, j is c and i is b in all three places, and a passes through. With the maximum
// over dimension 1, j would have to be both c and b.

#include "hlokit/catalogue/Formulas.h"
#include "hlokit/raising/patterns/Match.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::raising {
namespace {

/// The axis of each dimension of a value. Those of size 1 have none.
using AxisNames = SmallVector<Axis, 6>;
constexpr Axis kUnit = -1;

/// Dimensions whose place in the example must be their place in the program.
struct Landmark {
  enum Role { Argument, Result, Marked, Internal } role;
  AxisNames axes;
};

bool isSplat(const Node &node) {
  return node.kind == Node::Kind::Captured ||
         (node.kind == Node::Kind::Constant &&
          isa<SplatElementsAttr>(node.op(kExample)->getAttr("value")));
}

/// The axes on one side of a match, joined wherever they run along the same index.
class JoinedAxes {
public:
  JoinedAxes(const Match &match, Side side) : side(side) {
    for (const Node &node : match.nodes)
      ofNodes.push_back(fresh(node.values[side]));
    for (const Edge &result : match.results)
      mark(Landmark::Result, follow(match, result));
    for (auto [node, index] : llvm::zip(match.nodes, ofNodes)) {
      auto operands =
          llvm::map_to_vector(node.operands, [&](const Edge &e) { return follow(match, e); });
      if (node.kind == Node::Kind::Argument)
        mark(Landmark::Argument, index);
      else if (node.kind == Node::Kind::Computed)
        connect(node, operands, index);
      else if (!isSplat(node))
        mark(Landmark::Internal, index);
    }
    for (Landmark &landmark : landmarks)
      for (Axis &axis : landmark.axes)
        axis = axis == kUnit ? kUnit : leaderOf(axis);
  }

  SmallVector<Landmark> landmarks;
  bool isUnderstood = true;

private:
  Index fresh(Value value) {
    return isa<RankedTensorType>(value.getType()) ? axes.add(shapeOf(value)) : Index();
  }

  Axis leaderOf(Axis axis) {
    classes.grow(axis + 1);
    return classes.findLeader(axis);
  }

  void join(ArrayRef<AxisList> a, ArrayRef<AxisList> b) {
    for (auto [x, y] : llvm::zip(a, b))
      if (!x.empty() && !y.empty())
        classes.join(leaderOf(x[0]), leaderOf(y[0]));
  }

  void mark(Landmark::Role role, ArrayRef<AxisList> index) {
    landmarks.push_back({role, llvm::map_to_vector<6>(index, [](const AxisList &list) {
                           return list.empty() ? kUnit : list[0];
                         })});
  }

  Index follow(const Match &match, const Edge &edge) {
    Index index = fresh(edge.values[side]);
    if (isSplat(match.nodes[edge.node]))
      return index;
    Placed placed{edge.values[side], index};
    while (placed.value != match.nodes[edge.node].values[side])
      placed = axes.stepBack(placed).value_or(
          Placed{placed.value.getDefiningOp()->getOperand(0), placed.index});
    join(ofNodes[edge.node], placed.index);
    return index;
  }

  void connect(const Node &node, ArrayRef<Index> operands, const Index &result) {
    Operation *op = node.op(side), *example = node.op(kExample);
    SmallVector<int64_t> marked = markedDimensions(op);
    if (!markedDimensions(example).empty() || !marked.empty() || isa<ReduceOp, DotGeneralOp>(op))
      mark(Landmark::Marked, llvm::map_to_vector(marked, [&](int64_t dimension) {
             return (operands.empty() ? result : operands[0])[dimension];
           }));
    if (example->hasTrait<Pointwise>() || node.op(kProgram)->hasTrait<Pointwise>() ||
        isa<ConcatenateOp, ReverseOp, SortOp, IotaOp, DynamicIotaOp>(op)) {
      for (const Index &operand : operands)
        join(operand, result);
    } else if (isa<ReduceOp, DotGeneralOp>(op) || hasRows(example)) {
      connectByFactors(op, operands, result);
    } else {
      connectByPosition(node, operands, result);
    }
  }

  void connectByFactors(Operation *op, ArrayRef<Index> operands, const Index &result) {
    auto composite = dyn_cast<CompositeOp>(op);
    std::optional<Factors> factors = composite ? catalogue::factorsOf(composite) : factorsOf(op);
    std::optional<SmallVector<Index, 2>> read =
        factors
            ? axes.operandIndices(*factors, result, axes.leaves(axes.add(reducedSizes(*factors))))
            : std::nullopt;
    if (read)
      for (auto [operand, index] : llvm::zip(operands, *read))
        join(operand, index);
    isUnderstood &= read.has_value();
  }

  /// For an op that has no rule here, each dimension must keep its place. Those in front of any
  /// that the op changes pass through.
  void connectByPosition(const Node &node, ArrayRef<Index> operands, const Index &result) {
    mark(Landmark::Internal, result);
    for (const Index &operand : operands)
      mark(Landmark::Internal, operand);
    if (operands.empty() || result.empty() || operands[0].empty())
      return;
    ArrayRef<int64_t> before = shapeOf(node.operands[0].values[kExample]);
    ArrayRef<int64_t> after = shapeOf(node.values[kExample]);
    int64_t kept = std::ranges::mismatch(before, after).in1 - before.begin();
    kept += static_cast<int64_t>(result.size()) - static_cast<int64_t>(after.size());
    join(ArrayRef(operands[0]).take_front(std::max<int64_t>(kept, 0)), result);
  }

  Side side;
  Axes axes;
  llvm::IntEqClasses classes;
  SmallVector<Index> ofNodes;
};

/// The pairs of axes at equal distances from the end. One that is missing counts as of size 1.
auto aligned(const Landmark &example, const Landmark &program) {
  SmallVector<std::pair<int, int>> pairs;
  for (auto [x, y] : llvm::zip_longest(llvm::reverse(example.axes), llvm::reverse(program.axes)))
    pairs.emplace_back(x.value_or(kUnit), y.value_or(kUnit));
  return pairs;
}

/// Whether a dimension that the example lacks is where it is in the result, from either end.
bool passesThrough(const AxisNames &axes, const AxisNames &result, int axis) {
  auto here = llvm::find(axes, axis), there = llvm::find(result, axis);
  return llvm::count(axes, axis) == 1 && llvm::count(result, axis) == 1 &&
         (here - axes.begin() == there - result.begin() ||
          axes.end() - here == result.end() - there);
}

Objection compareAxes(const Match &match) {
  constexpr const char *kOtherAxes = "it works along other dimensions";
  JoinedAxes example(match, kExample), program(match, kProgram);
  if (!example.isUnderstood || !program.isUnderstood)
    return kOtherAxes;
  auto landmarks = llvm::zip(example.landmarks, program.landmarks);
  DenseMap<int, int> toProgram, toExample;
  for (auto [ours, theirs] : landmarks) {
    if (ours.role == Landmark::Marked && ours.axes.size() != theirs.axes.size())
      return kOtherAxes;
    for (auto [x, y] : aligned(ours, theirs))
      if (x != kUnit && y != kUnit &&
          (toProgram.try_emplace(x, y).first->second != y ||
           toExample.try_emplace(y, x).first->second != x))
        return kOtherAxes;
  }
  for (auto [ours, theirs] : landmarks)
    for (auto [x, y] : aligned(ours, theirs)) {
      // An argument may be broadcast where the example's is not.
      if (x != kUnit && y == kUnit && ours.role != Landmark::Argument && toProgram.contains(x))
        return kOtherAxes;
      if (x == kUnit && y != kUnit &&
          (toExample.contains(y) || ours.role == Landmark::Marked ||
           !passesThrough(theirs.axes, program.landmarks.front().axes, y)))
        return kOtherAxes;
    }
  return {};
}

/// The types, ops and attributes of a match, and how they are connected. Nothing if a size is
/// dynamic, since then values outside the match have a say.
std::optional<std::vector<const void *>> formOf(const Match &match) {
  std::vector<const void *> form;
  bool isStatic = true;
  auto addType = [&](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    isStatic &= tensor && tensor.hasStaticShape();
    form.push_back(type.getAsOpaquePointer());
  };
  auto addOp = [&](Operation *op) {
    form.push_back(op->getName().getAsOpaquePointer());
    form.push_back(op->getPropertiesAsAttribute().getAsOpaquePointer());
    form.push_back(op->getRawDictionaryAttrs().getAsOpaquePointer());
    llvm::for_each(op->getOperandTypes(), addType);
    llvm::for_each(op->getResultTypes(), addType);
  };
  auto addEdge = [&](const Edge &edge) {
    const Node &source = match.nodes[edge.node];
    form.push_back(edge.values[kExample].getAsOpaquePointer());
    form.push_back(reinterpret_cast<const void *>(edge.node)); // NOLINT(performance-no-int-to-ptr)
    Value value = edge.values[kProgram];
    addType(value.getType());
    for (; !isSplat(source) && value != source.values[kProgram];
         value = value.getDefiningOp()->getOperand(0))
      addOp(value.getDefiningOp());
  };
  for (const Node &node : match.nodes) {
    form.push_back(node.values[kExample].getAsOpaquePointer());
    addType(node.values[kProgram].getType());
    if (node.kind == Node::Kind::Computed)
      addOp(node.op(kProgram));
    llvm::for_each(node.operands, addEdge);
  }
  llvm::for_each(match.results, addEdge);
  return isStatic ? std::optional(std::move(form)) : std::nullopt;
}

} // namespace

bool hasRows(Operation *op) {
  auto composite = dyn_cast<CompositeOp>(op);
  return composite && llvm::any_of(catalogue::formulaEntries(), [&](const auto &entry) {
           return &entry == catalogue::lookup(composite.getName()) &&
                  entry.spec.reach != catalogue::Reach::Groups && catalogue::isValid(composite);
         });
}

SmallVector<int64_t> markedDimensions(Operation *op) {
  using List = SmallVector<int64_t>;
  return llvm::TypeSwitch<Operation *, List>(op)
      .Case([](CompositeOp op) {
        return hasRows(op)
                   ? joined(catalogue::integersOf(op, "axis"), catalogue::integersOf(op, "axes"))
                   : List();
      })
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

Objection AxisComparer::compare(const Match &match) {
  std::optional<std::vector<const void *>> form = formOf(match);
  if (!form)
    return compareAxes(match);
  auto [verdict, isNew] = verdicts.try_emplace(std::move(*form));
  if (isNew)
    verdict->second = compareAxes(match);
  return verdict->second;
}

} // namespace hlokit::raising
