#include "hlokit/interpreter/plan/StepGraph.h"

#include "hlokit/interpreter/fused/TileReduction.h"
#include "hlokit/kernels/Elementwise.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace hlokit {
namespace {

/// Bounds the working memory of a fused loop, and how long it runs without a check for
/// cancellation.
constexpr int maxFusedStages = 128;

int64_t rankOf(const StepGraph::Value &value) {
  return value.type.shape ? value.type.shape.getRank() : -1;
}

/// By their values, the nodes that `mergedLoop` makes part of their only user. No node is in two
/// such pairs.
llvm::SmallDenseMap<int, const StepGraph::Node *>
findMergedNodes(const StepGraph &graph, ArrayRef<int> nodes, ArrayRef<int> kept) {
  llvm::SmallDenseMap<int, int, 16> useCounts;
  for (int index : nodes)
    for (int operand : graph.nodes[index].operands)
      ++useCounts[operand];
  llvm::SmallDenseMap<int, const StepGraph::Node *> single, merged;
  for (int index : nodes) {
    const StepGraph::Node &node = graph.nodes[index];
    const int *inner = llvm::find_if(node.operands, [&](int operand) {
      return single.contains(operand) && mergedLoop(single[operand]->loop, node.loop);
    });
    int result = node.results[0];
    if (inner != node.operands.end())
      merged[*inner] = single[*inner];
    else if (useCounts.lookup(result) == 1 && !llvm::is_contained(kept, result))
      single[result] = &node;
  }
  return merged;
}

FusedLoop fuse(const StepGraph &graph, ArrayRef<int> inputs, ArrayRef<int> nodes,
               ArrayRef<int> results, int tapped = -1) {
  llvm::SmallDenseMap<int, int, 16> numbers;
  SmallVector<ElementType> inputTypes;
  for (int input : inputs) {
    numbers[input] = inputTypes.size();
    inputTypes.push_back(graph.values[input].type.element);
  }
  auto renumber = [&](ArrayRef<int> values) {
    return llvm::map_to_vector<3>(values, [&](int value) { return numbers[value]; });
  };
  SmallVector<int> kept(results);
  kept.push_back(tapped);
  auto merged = findMergedNodes(graph, nodes, kept);
  SmallVector<FusedLoop::Stage> stages;
  for (int index : nodes) {
    const StepGraph::Node &node = graph.nodes[index];
    if (merged.contains(node.results[0]))
      continue;
    Loop loop = node.loop;
    StepGraph::Values operands = node.operands;
    for (auto [side, operand] : llvm::enumerate(node.operands))
      if (const StepGraph::Node *inner = merged.lookup(operand)) {
        loop = mergedLoop(inner->loop, node.loop);
        operands = inner->operands;
        if (node.operands.size() == 2)
          operands.push_back(node.operands[1 - side]);
      }
    numbers[node.results[0]] = inputs.size() + stages.size();
    stages.push_back(
        {loop, node.parameter, graph.values[node.results[0]].type.element, renumber(operands)});
  }
  return FusedLoop(inputTypes, stages, renumber(results), tapped < 0 ? -1 : numbers[tapped]);
}

/// Whether the result of a loop node is smaller than its operands, all of which may die with it.
bool freesMemory(const StepGraph &graph, const StepGraph::Node &node) {
  auto width = [&](int value) { return byteWidth(graph.values[value].type.element); };
  int operandWidth = 0;
  for (int operand : llvm::SmallDenseSet<int, 4>(node.operands.begin(), node.operands.end()))
    operandWidth += graph.values[operand].isSmall ? 0 : width(operand);
  return operandWidth > width(node.results[0]);
}

/// Loop nodes that run as one, at the place of the last.
struct Group {
  SmallVector<int, 1> nodes;
  /// The values that are also used outside it.
  StepGraph::Values results;
  /// A reduction of one of its values that runs with it, and the index of that node.
  std::optional<TileReduction> reduction;
  int reducingNode = -1;
};

/// The groups, by their last node. A node joins the loop that first uses its result, and so moves
/// to a later place. It does not move past other work if that would keep more memory alive.
std::vector<Group> groupLoops(const StepGraph &graph) {
  constexpr int nowhere = INT_MAX;
  struct Uses {
    int first = nowhere, last = -1;
  };
  std::vector<Uses> uses(graph.values.size());
  std::vector<Group> groups(graph.nodes.size() + 1);
  int nextWork = graph.nodes.size();
  for (int result : graph.results)
    uses[result] = {nextWork, nextWork};

  for (int index = graph.nodes.size(); index--;) {
    const StepGraph::Node &node = graph.nodes[index];
    int place = index;
    if (node.loop) {
      int result = node.results[0], user = uses[result].first;
      if (user == nowhere)
        continue;

      int64_t rank = rankOf(graph.values[result]);
      size_t size = groups[user].nodes.size();
      if (size > 0 && size < maxFusedStages && (user < nextWork || !freesMemory(graph, node)) &&
          rank >= 0 && rank == rankOf(graph.values[groups[user].results[0]]))
        place = user;
      groups[place].nodes.push_back(index);
      if (uses[result].last != place)
        groups[place].results.push_back(result);
    } else if (!node.isView) {
      nextWork = index;
    }
    for (int operand : node.operands)
      uses[operand] = {std::min(uses[operand].first, place), std::max(uses[operand].last, place)};
  }
  for (Group &group : groups)
    std::reverse(group.nodes.begin(), group.nodes.end());
  return groups;
}

/// Moves a reduction into each group that computes the operand of one. Returns which nodes moved.
std::vector<bool> joinReductions(const StepGraph &graph, MutableArrayRef<Group> groups) {
  std::vector<Group *> makers(graph.values.size());
  for (Group &group : groups)
    for (int result : group.results)
      makers[result] = &group;
  std::vector<int> useCounts(graph.values.size());
  for (int result : graph.results)
    ++useCounts[result];
  for (const StepGraph::Node &node : graph.nodes)
    for (int operand : node.operands)
      ++useCounts[operand];

  std::vector<bool> isMoved(graph.nodes.size());
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    Group *group = node.operands.empty() ? nullptr : makers[node.operands[0]];
    if (!group || group->reduction)
      continue;
    group->reduction = TileReduction::of(graph, node);
    if (!group->reduction)
      continue;
    group->reducingNode = index;
    isMoved[index] = true;
    if (useCounts[node.operands[0]] > 1)
      continue;
    llvm::erase(group->results, node.operands[0]);
    const StepGraph::Node &last = graph.nodes[group->nodes.back()];
    group->reduction->squares = group->reduction->reducer == Reducer::Add &&
                                last.results[0] == node.operands[0] &&
                                last.loop == fixedPowerLoop(2, ElementType::F32);
  }
  return isMoved;
}

/// Rewrites the last node of a group to a step that does the work of all. Returns their ops.
SmallVector<Operation *, 1> replaceByStep(StepGraph &graph, const Group &group) {
  ArrayRef<int> nodes = group.nodes;
  llvm::SmallSetVector<Operation *, 8> ops;
  llvm::SmallDenseSet<int, 16> known;
  StepGraph::Values inputs;
  SmallVector<Operation *> firstUsers;
  for (int index : nodes) {
    const StepGraph::Node &node = graph.nodes[index];
    ops.insert(node.op);
    for (int operand : node.operands) {
      if (known.insert(operand).second) {
        inputs.push_back(operand);
        firstUsers.push_back(node.op);
      }
    }
    known.insert(node.results[0]);
  }

  StepGraph::Node &last = graph.nodes[nodes.back()];
  if (group.reduction) {
    const StepGraph::Node &reducing = graph.nodes[group.reducingNode];
    ops.insert(reducing.op);
    bool squares = group.reduction->squares;
    int tapped = (squares ? last : reducing).operands[0];
    last.step = [loop = fuse(graph, inputs, nodes.drop_back(squares), group.results, tapped),
                 reduction = *group.reduction,
                 shape = graph.shapeOf(reducing.operands[0])](Call &call) {
      call.results.back() = reduction.run(loop, call.operands, shape, call.results.drop_back());
    };
  } else
    last.step = [loop = fuse(graph, inputs, nodes, group.results), firstUsers](Call &call) {
      Dims shape;
      for (auto [operand, user] : llvm::zip(call.operands, firstUsers)) {
        if (shape.empty())
          shape = operand.shape;
        else if (operand.rank() && operand.shape != shape)
          throw OpError(user, "needs operands of one shape, but has " + formatShape(shape) +
                                  " and " + formatShape(operand.shape));
      }
      loop.run(call.operands, shape, call.results);
    };
  last.operands = inputs;
  last.results = group.results;
  if (group.reduction)
    last.results.push_back(graph.nodes[group.reducingNode].results[0]);
  return {ops.begin(), ops.end()};
}

/// Hands out slots, and takes each back at the last use of its value.
class Slots {
public:
  Slots(const StepGraph &graph, Plan &plan)
      : graph(graph), plan(plan), usesLeft(graph.values.size()), places(graph.values.size(), -1),
        outputs(graph.values.size(), -1) {
    for (auto [index, value] : llvm::enumerate(graph.results))
      outputs[value] = index;
  }

  void countUses(ArrayRef<int> values) {
    for (int value : values)
      ++usesLeft[value];
  }

  void define(ArrayRef<int> values, SmallVectorImpl<Plan::Result> &results) {
    for (int value : values) {
      if (usesLeft[value])
        places[value] = free.empty() ? plan.slotCount++ : free.pop_back_val();
      results.push_back({places[value], graph.values[value].type, outputs[value]});
    }
  }

  void use(ArrayRef<int> values, SmallVectorImpl<Plan::Operand> &operands) {
    for (int value : values) {
      if (graph.values[value].constant) {
        operands.push_back({Plan::Operand::Constant, places[value]});
      } else if (--usesLeft[value]) {
        operands.push_back({Plan::Operand::Shared, places[value]});
      } else {
        operands.push_back({Plan::Operand::LastUse, places[value]});
        free.push_back(places[value]);
      }
    }
  }

  void placeConstants() {
    for (auto [value, place] : llvm::zip(graph.values, places)) {
      if (value.constant) {
        place = plan.constants.size();
        plan.constants.push_back(*value.constant);
      }
    }
  }

private:
  const StepGraph &graph;
  Plan &plan;
  SmallVector<int> usesLeft, places, outputs, free;
};

} // namespace

void schedule(StepGraph &graph, Plan &plan, bool isBlock) {
  Slots slots(graph, plan);
  std::vector<Group> groups = groupLoops(graph);
  std::vector<StepGraph::Node *> steps;
  std::vector<bool> isMoved =
      isBlock ? joinReductions(graph, groups) : std::vector<bool>(graph.nodes.size());
  for (auto [node, group, hasMoved] : llvm::zip(graph.nodes, groups, isMoved))
    if (!hasMoved && (!node.loop || !group.nodes.empty()))
      steps.push_back(&node);
  plan.instructions.reserve(steps.size());
  for (StepGraph::Node &node : llvm::make_pointee_range(steps)) {
    Plan::Instruction &instruction = plan.instructions.emplace_back();
    if (node.loop) {
      instruction.ops = replaceByStep(graph, groups[&node - graph.nodes.data()]);
    } else {
      instruction.ops.assign(node.earlierOps.begin(), node.earlierOps.end());
      instruction.ops.push_back(node.op);
    }
    instruction.step = std::move(node.step);
    instruction.captureCount = node.captureCount;
    slots.countUses(node.operands);
  }
  slots.countUses(graph.results);

  slots.placeConstants();
  slots.define(graph.arguments, plan.inputs);
  slots.define(graph.captures, plan.inputs);
  plan.captureCount = graph.captures.size();
  for (auto [node, instruction] : llvm::zip(steps, plan.instructions)) {
    slots.use(node->operands, instruction.operands);
    slots.define(node->results, instruction.results);
  }
  slots.use(graph.results, plan.results);
  for (int result : graph.results)
    plan.resultTypes.push_back(graph.values[result].type.element);
}

void fuseWholeGraph(const StepGraph &graph, Plan &plan) {
  if (graph.results.empty() ||
      llvm::any_of(graph.nodes, [](const StepGraph::Node &node) { return !node.loop; }) ||
      llvm::any_of(graph.values, rankOf))
    return;
  StepGraph::Values inputs = graph.arguments;
  llvm::append_range(inputs, graph.captures);
  for (auto [index, value] : llvm::enumerate(graph.values))
    if (value.constant)
      inputs.push_back(index);
  plan.elementwise =
      fuse(graph, inputs, llvm::to_vector(llvm::seq<int>(graph.nodes.size())), graph.results);
}

} // namespace hlokit
