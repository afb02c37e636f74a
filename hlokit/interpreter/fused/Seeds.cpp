#include "hlokit/interpreter/fused/Seeds.h"

#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// The chain whose axes are the dimensions of an operand that are not `reduced`.
std::optional<Chain> alongKept(const StepGraph &graph, int index, unsigned position,
                               ArrayRef<int64_t> reduced) {
  const StepGraph::Node &node = graph.nodes[index];
  Chain chain{.seedSize = graph.sizeOf(node.operands[position])};
  AxisPlaces places;
  for (auto [dimension, size] : llvm::enumerate(graph.shapeOf(node.operands[position]))) {
    if (size > 1 && !llvm::is_contained(reduced, dimension)) {
      chain.sizes.push_back(size);
      places.push_back({int(dimension), 1});
      continue;
    }
    bool isJoined = isa<ConcatenateOp>(node.op) && llvm::is_contained(reduced, dimension);
    // Blocks of columns are slow to read, so they are only taken to save much memory.
    if (isJoined ||
        (size > 1 && isa<ReduceOp>(node.op) && chain.seedSize / product(chain.sizes) < hugeSize))
      break;
  }
  std::optional<NodePlaces> found = followAxes(graph, node, chain.sizes, position, places);
  if (places.empty() || !found)
    return std::nullopt;
  chain.members[index] = *found;
  return chain;
}

/// Whether it does no harm that each block starts from the initial value.
bool mayStartAgain(Reducer reducer, const std::optional<Tensor> &initial) {
  if (reducer != Reducer::Add)
    return reducer != Reducer::Multiply && reducer != Reducer::Xor;
  return initial && llvm::all_of(ArrayRef(initial->bytes, byteWidth(initial->type)),
                                 [](std::byte byte) { return byte == std::byte(); });
}

/// The chain whose axes are the first dimensions of a reduction's operand, if those are reduced and
/// little is left.
std::optional<Chain> alongReduced(const StepGraph &graph, int index, ReduceOp op) {
  constexpr int64_t largestResult = 1 << 13;
  const StepGraph::Node &node = graph.nodes[index];
  ElementType type = graph.values[node.results[0]].type.element;
  Chain chain{.seedSize = graph.sizeOf(node.operands[0]),
              .reducer = recognizeReducer(op.getBody())};
  if (!chain.reducer || type != computeType(type) ||
      graph.sizeOf(node.results[0]) > largestResult ||
      !mayStartAgain(*chain.reducer, graph.values[node.operands[1]].constant))
    return std::nullopt;
  AxisPlaces places;
  for (auto [dimension, size] : llvm::enumerate(graph.shapeOf(node.operands[0]))) {
    if (size == 1)
      continue;
    if (!llvm::is_contained(op.getDimensions(), dimension))
      break;
    chain.sizes.push_back(size);
    places.push_back({int(dimension), 1});
  }
  if (places.empty())
    return std::nullopt;
  chain.members[index] = {places, AxisPlaces(places.size()), AxisPlaces(places.size())};
  return chain;
}

} // namespace

bool dwarfsTheRest(const StepGraph &graph, const StepGraph::Node &dot, unsigned position) {
  std::array sizes = {graph.sizeOf(dot.operands[0]), graph.sizeOf(dot.operands[1]),
                      graph.sizeOf(dot.results[0])};
  return sizes[position] / 4 >= sizes[0] + sizes[1] + sizes[2] - sizes[position];
}

std::optional<Chain> startChain(const StepGraph &graph, int index) {
  const StepGraph::Node &node = graph.nodes[index];
  if (!node.isPlain || !isa<ReduceOp, DotGeneralOp, ConcatenateOp>(node.op) ||
      !llvm::all_of(llvm::concat<const int>(node.operands, node.results),
                    [&](int value) { return graph.isStatic(value); }))
    return std::nullopt;
  unsigned position = isa<DotGeneralOp>(node.op) && dwarfsTheRest(graph, node, 1);
  if (graph.sizeOf(node.operands[position]) < smallestSeed)
    return std::nullopt;
  if (auto joint = dyn_cast<ConcatenateOp>(node.op))
    return alongKept(graph, index, 0, int64_t(joint.getDimension()));
  if (auto reduction = dyn_cast<ReduceOp>(node.op)) {
    std::optional<Chain> chain = alongReduced(graph, index, reduction);
    return chain ? chain : alongKept(graph, index, 0, reduction.getDimensions());
  }
  if (!dwarfsTheRest(graph, node, position))
    return std::nullopt;
  DotDimensionNumbersAttr numbers = cast<DotGeneralOp>(node.op).getDotDimensionNumbers();
  return alongKept(graph, index, position,
                   position ? numbers.getRhsContractingDimensions()
                            : numbers.getLhsContractingDimensions());
}

} // namespace hlokit
