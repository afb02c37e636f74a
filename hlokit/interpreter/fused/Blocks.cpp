#include "hlokit/interpreter/fused/Blocks.h"

#include "hlokit/interpreter/fused/BlockRunner.h"
#include "hlokit/ir/Extents.h"
#include "hlokit/ir/Ops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace hlokit {
namespace {

/// For the largest value of a block. A few of the first size fit the second-level cache.
constexpr int64_t cachedBlockBytes = 3 << 16, largestBlockBytes = 1 << 23;

/// With this many rows, reading a contraction's other operand once more costs little.
constexpr int64_t rowsPerContraction = 128;

/// A value from outside the chain. One that is used along different axes is several inputs.
struct ChainInput {
  bool operator==(const ChainInput &) const = default;

  int value;
  AxisPlaces places;
};

class BlockPlanner {
public:
  BlockPlanner(const StepGraph &graph, const Chain &chain);
  std::optional<StepGraph::Node> plan();

private:
  int64_t bytesOf(int value) const {
    return graph.sizeOf(value) * byteWidth(graph.values[value].type.element);
  }
  void chooseExtents();
  int64_t unitsForContraction(const StepGraph::Node &dot, const NodePlaces &places);
  Dims blockShape(int value, const AxisPlaces &places, ArrayRef<int64_t> extents) const;
  BlockRunner::Cut cutOf(int value, const AxisPlaces &places) const;
  BlockRunner::Variant planVariant(ArrayRef<int64_t> extents) const;

  const StepGraph &graph;
  const Chain &chain;
  llvm::DenseMap<int, AxisPlaces> computed;
  SmallVector<ChainInput> inputs;
  /// The axes from the slowest to the fastest.
  SmallVector<int, 3> order;
  BlockRunner runner;
};

/// A constant that is the same everywhere is part of the plan for a block, in the block's shape.
bool isUniform(const StepGraph::Value &value) {
  return value.constant && value.constant->isSplat();
}

BlockPlanner::BlockPlanner(const StepGraph &graph, const Chain &chain)
    : graph(graph), chain(chain), order(llvm::to_vector<3>(llvm::seq<int>(chain.sizes.size()))) {
  for (const auto &[index, places] : chain.members) {
    const StepGraph::Node &node = graph.nodes[index];
    for (auto [operand, own] : llvm::zip(node.operands, places))
      if (ChainInput input{operand, own}; !computed.contains(operand) &&
                                          !isUniform(graph.values[operand]) &&
                                          !llvm::is_contained(inputs, input))
        inputs.push_back(input);
    for (auto [result, own] :
         llvm::zip(node.results, llvm::drop_begin(places, node.operands.size())))
      computed[result] = own;
  }
}

/// Also makes the axes that one operand lacks the fastest, so that a block has many of their rows.
int64_t BlockPlanner::unitsForContraction(const StepGraph::Node &dot, const NodePlaces &places) {
  int64_t units = 1;
  for (unsigned side : {0, 1}) {
    auto lacks = [&](int axis) { return !places[side][axis].isPresent(); };
    if (llvm::none_of(order, lacks))
      continue;
    llvm::sort(order,
               [&](int a, int b) { return std::pair(lacks(a), a) < std::pair(lacks(b), b); });
    auto numbers = cast<stablehlo::DotGeneralOp>(dot.op).getDotDimensionNumbers();
    int64_t freeSize = graph.sizeOf(dot.operands[side]);
    for (int64_t d : stablehlo::joined(numbers.getLhsBatchingDimensions(),
                                       numbers.getLhsContractingDimensions()))
      freeSize /= graph.shapeOf(dot.operands[0])[d];
    units = std::max(units, std::min(rowsPerContraction, 16 * freeSize));
  }
  return units;
}

/// A unit is one index of every axis. A block takes the fast axes whole, a range of the next, and
/// one index of each of the rest.
void BlockPlanner::chooseExtents() {
  int64_t allUnits = product(chain.sizes), unitBytes = 1, units = 1;
  for (const auto &[index, places] : chain.members) {
    const StepGraph::Node &node = graph.nodes[index];
    for (int value : llvm::concat<const int>(node.operands, node.results))
      if (computed.contains(value))
        unitBytes = std::max(unitBytes, bytesOf(value) / allUnits);
    if (node.isPlain && isa<stablehlo::DotGeneralOp>(node.op))
      units = std::max(units, unitsForContraction(node, places));
  }
  // Where the fastest axis runs along the rows of a large input, a block takes whole cache lines.
  for (const auto &[value, places] : inputs)
    if (AxisPlace place = places[order.back()];
        place.isPresent() && !graph.values[value].isSmall && bytesOf(value) > largestBlockBytes)
      units = std::max(units, 64 / place.stride /
                                  product(graph.shapeOf(value).drop_front(place.dimension + 1)));
  units = std::min(units, std::max<int64_t>(largestBlockBytes / unitBytes, 16));
  units = std::max(units, cachedBlockBytes / unitBytes);

  runner.sizes = chain.sizes;
  runner.extents.assign(chain.sizes.size(), 1);
  for (int axis : llvm::reverse(order)) {
    int64_t size = chain.sizes[axis], even = llvm::divideCeil(size, llvm::divideCeil(size, units));
    runner.extents[axis] = std::min<int64_t>(size, even > 32 ? llvm::alignTo(even, 16) : even);
    units = std::max<int64_t>(units / size, 1);
  }
  runner.order = order;
  runner.reducer = chain.reducer;
}

Dims BlockPlanner::blockShape(int value, const AxisPlaces &places,
                              ArrayRef<int64_t> extents) const {
  Dims shape(graph.shapeOf(value));
  for (auto [place, size, extent] : llvm::zip(places, chain.sizes, extents))
    if (place.isPresent())
      shape[place.dimension] = shape[place.dimension] / size * extent;
  return shape;
}

BlockRunner::Cut BlockPlanner::cutOf(int value, const AxisPlaces &places) const {
  auto axes = llvm::to_vector(llvm::seq<int>(places.size()));
  llvm::sort(axes, [&](int a, int b) { return places[a].stride > places[b].stride; });
  BlockRunner::Cut cut{.dimensions = Dims(places.size(), -1)};
  for (auto [dimension, whole] : llvm::enumerate(graph.shapeOf(value))) {
    int64_t left = whole;
    for (int axis : axes) {
      if (places[axis].dimension != int(dimension))
        continue;
      if (int64_t outer = left / places[axis].stride / chain.sizes[axis]; outer > 1)
        cut.shape.push_back(outer);
      cut.dimensions[axis] = cut.shape.size();
      cut.shape.push_back(chain.sizes[axis]);
      left = places[axis].stride;
    }
    if (left > 1)
      cut.shape.push_back(left);
  }
  return cut;
}

BlockRunner::Variant BlockPlanner::planVariant(ArrayRef<int64_t> extents) const {
  StepGraph block;
  auto addValue = [&](int value, const AxisPlaces &places) {
    StepGraph::Value copy = graph.values[value];
    Dims shape = blockShape(value, places, extents);
    copy.type.shape = RankedTensorType::get(shape, copy.type.shape.getElementType());
    // Borrowed from the outer plan, or all threads would count their references in one place.
    if (isUniform(copy))
      copy.constant = Tensor::borrow(copy.type.element, {}, copy.constant->bytes).broadcast(shape);
    else
      copy.constant.reset();
    block.values.push_back(std::move(copy));
    return int(block.values.size() - 1);
  };
  for (const auto &[value, places] : inputs)
    block.arguments.push_back(addValue(value, places));

  llvm::DenseMap<int, int> numbers;
  for (const auto &[index, places] : chain.members) {
    StepGraph::Node node = graph.nodes[index];
    for (auto [operand, own] : llvm::zip(node.operands, places))
      operand = numbers.contains(operand) ? numbers[operand]
                : isUniform(graph.values[operand])
                    ? addValue(operand, own)
                    : llvm::find(inputs, ChainInput{operand, own}) - inputs.begin();
    for (int &result : node.results)
      result = numbers[result] = addValue(result, computed.at(result));
    if (isLayoutNode(node))
      node.step = [shape = block.shapeOf(node.results[0])](Call &call) {
        call.results[0] = layOut(call.op, call.operands[0], shape);
      };
    block.nodes.push_back(std::move(node));
  }
  for (int output : chain.outputs)
    block.results.push_back(numbers[output]);

  BlockRunner::Variant variant;
  for (int value : llvm::concat<int>(block.arguments, block.results))
    variant.shapes.emplace_back(block.shapeOf(value));
  schedule(block, variant.plan, /*isBlock=*/true);
  return variant;
}

std::optional<StepGraph::Node> BlockPlanner::plan() {
  chooseExtents();
  if (runner.extents == chain.sizes)
    return std::nullopt;
  runner.variants.push_back(planVariant(runner.extents));
  for (auto [axis, size] : llvm::enumerate(chain.sizes)) {
    Dims ofLastBlock = runner.extents;
    ofLastBlock[axis] = size % runner.extents[axis];
    if (ofLastBlock[axis] != 0)
      runner.variants.push_back(planVariant(ofLastBlock));
  }
  assert(runner.variants.size() <= 2 && "only one axis is cut into ranges");

  llvm::SetVector<Operation *> ops;
  for (int index : llvm::make_first_range(chain.members))
    ops.insert(graph.nodes[index].op);
  StepGraph::Node node{.op = ops.pop_back_val(), .results = chain.outputs};
  node.earlierOps.assign(ops.begin(), ops.end());
  for (const auto &[value, places] : inputs) {
    node.operands.push_back(value);
    runner.cuts.push_back(cutOf(value, places));
  }
  for (int output : chain.outputs) {
    runner.cuts.push_back(cutOf(output, computed[output]));
    runner.resultTypes.push_back(graph.values[output].type);
  }
  node.step = [shared = std::make_shared<BlockRunner>(std::move(runner))](Call &call) {
    shared->run(call);
  };
  return node;
}

} // namespace

std::optional<StepGraph::Node> planBlocks(const StepGraph &graph, const Chain &chain) {
  return BlockPlanner(graph, chain).plan();
}

} // namespace hlokit
