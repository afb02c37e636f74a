#include "hlokit/interpreter/fused/Axes.h"

#include "hlokit/analysis/Factors.h"
#include "hlokit/ir/Ops.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Whether the node's step takes every size that a block may change from its operands.
bool takesAnyBlock(const StepGraph::Node &node) {
  if (auto gather = dyn_cast<GatherOp>(node.op))
    return node.isPlain && gather.getDimensionNumbers().getOffsetDims().empty();
  return isLayoutNode(node) ||
         (node.isPlain && isa<ReduceOp, DotGeneralOp, ConcatenateOp, PadOp, ScatterOp>(node.op));
}

/// The factor that holds all of an axis, and the axis's stride within it.
std::optional<std::pair<unsigned, int64_t>>
factorAround(const Factors &all, const Factors::OfTensor &tensor, AxisPlace place, int64_t size) {
  int64_t stride = 1;
  for (unsigned factor : llvm::reverse(tensor[place.dimension])) {
    int64_t span = stride * all.factors[factor].size;
    if (place.stride % stride == 0 && span % (place.stride * size) == 0)
      return std::pair(factor, place.stride / stride);
    stride = span;
  }
  return std::nullopt;
}

AxisPlace placeOfFactor(const Factors &all, const Factors::OfTensor &tensor, unsigned wanted,
                        int64_t strideWithin) {
  for (auto [dimension, factors] : llvm::enumerate(tensor)) {
    int64_t stride = strideWithin;
    for (unsigned factor : llvm::reverse(factors)) {
      if (factor == wanted)
        return {int(dimension), stride};
      stride *= all.factors[factor].size;
    }
  }
  return {};
}

} // namespace

std::optional<NodePlaces> followAxes(const StepGraph &graph, const StepGraph::Node &node,
                                     ArrayRef<int64_t> sizes, unsigned position,
                                     const AxisPlaces &places) {
  auto values = llvm::concat<const int>(node.operands, node.results);
  if (!llvm::all_of(values, [&](int value) { return graph.isStatic(value); }))
    return std::nullopt;
  NodePlaces found;
  if (node.loop) {
    for (int value : values)
      found.push_back(graph.shapeOf(value).empty() ? AxisPlaces(sizes.size()) : places);
    return found;
  }

  std::optional<Factors> factors = takesAnyBlock(node) ? factorsOf(node.op) : std::nullopt;
  if (!factors)
    return std::nullopt;
  auto tensors = factors->operands;
  llvm::append_range(tensors, factors->results);
  found.assign(tensors.size(), AxisPlaces(sizes.size()));
  for (auto [axis, place] : llvm::enumerate(places)) {
    if (!place.isPresent())
      continue;
    auto around = factorAround(*factors, tensors[position], place, sizes[axis]);
    if (!around || factors->factors[around->first].role != Factor::Parallel)
      return std::nullopt;
    for (auto [tensor, each] : llvm::zip(tensors, found))
      each[axis] = placeOfFactor(*factors, tensor, around->first, around->second);
  }
  return found;
}

} // namespace hlokit
