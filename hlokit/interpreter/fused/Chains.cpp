// A chain starts at a seed: a reduction or a concatenation along rows, or a contraction with one
// operand that dwarfs the rest. The seed's other dimensions are the axes. The chain then grows
// forwards, in the order of the program, until a user of its values cannot follow the axes, and
// then backwards. It runs in the place of its last node. In attention, with heads h, queries q and
// keys k:
//
//   mask = iota[q] >= iota[k]          backwards, if it is huge; computed again for each head
//   s = dot(Q[h q d], K[h k d])        backwards
//   t = select(mask, s, -inf)          backwards
//   m = reduce_max(t, k)               the seed, whose axes are h and q
//   p = exp(t - m) / reduce_add(...)   forwards
//   o = dot(p[h q k], V[h k d])        forwards
//   y = dot(o, W[h d e])               sums over h, which ends the chain
//
// A block is then some queries of one head, and nothing of size q * k ever exists.

#include "hlokit/interpreter/fused/Chains.h"

#include "hlokit/interpreter/fused/Blocks.h"
#include "hlokit/interpreter/fused/Seeds.h"
#include "hlokit/ir/Ops.h"

#include <set>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

using Node = StepGraph::Node;

/// These keep planning linear in the size of the program.
constexpr int maxMembers = 256, maxGeneratedDepth = 32;

bool hasAllAxes(const AxisPlaces &places) {
  return llvm::all_of(places, std::mem_fn(&AxisPlace::isPresent));
}

bool isBroadcastNode(const Node &node) { return node.isPlain && isa<BroadcastInDimOp>(node.op); }

class ChainFinder {
public:
  explicit ChainFinder(StepGraph &graph);
  void run();

private:
  /// What becomes of a node in the graph.
  enum class Fate {
    Stays,
    /// A chain has a copy, so it stays only if something else uses it.
    Copied,
    Absorbed,
    /// It is a chain's step, or follows one.
    Settled,
  };

  void growFrom(int seed);
  void growForwards();
  bool addUser(int index);
  void growBackwards();
  bool addProducer(int index);
  void dropLeadingNodes();
  void replaceByStep();
  void reorder();

  bool isFree(int index) const { return index >= 0 && fates[index] <= Fate::Copied; }
  bool computesLargeOperand(int dot) const;
  bool isHeavy(const Node &node) const;
  std::optional<NodePlaces> follow(int index, unsigned position, const AxisPlaces &places) const;
  /// The places that the chain computes the value with, or null if it does not.
  const AxisPlaces *placesOf(int value) const;
  /// Where the first user runs that needs the value outside the chain, or INT_MAX.
  int firstOutsideUse(int value) const;

  StepGraph &graph;
  /// By value. The graph's results have a user after the last node.
  std::vector<int> producers;
  std::vector<SmallVector<int, 2>> users;
  /// How many loops and views lie between it and values that take little memory, or negative.
  std::vector<int> generatedDepths;
  /// By node, with the index of the node in whose place it runs.
  std::vector<Fate> fates;
  std::vector<int> runsAt;

  bool takesContractions = true;
  Chain chain;
  /// The members that the graph needs as well.
  std::set<int> copies;
};

ChainFinder::ChainFinder(StepGraph &graph)
    : graph(graph), producers(graph.values.size(), -1), users(graph.values.size()),
      fates(graph.nodes.size(), Fate::Stays) {
  for (const StepGraph::Value &value : graph.values)
    generatedDepths.push_back(value.isSmall ? 0 : -1);
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    int depth = node.loop || isLayoutNode(node) ? 1 : -1;
    for (int operand : node.operands) {
      users[operand].push_back(index);
      int before = generatedDepths[operand];
      depth = depth < 0 || before < 0 ? -1 : std::max(depth, before + 1);
    }
    for (int result : node.results) {
      producers[result] = index;
      if (generatedDepths[result] < 0 && depth <= maxGeneratedDepth)
        generatedDepths[result] = depth;
    }
    runsAt.push_back(index);
  }
  for (int result : graph.results)
    users[result].push_back(graph.nodes.size());
  fates.push_back(Fate::Settled);
  runsAt.push_back(graph.nodes.size());
}

/// Weights that are read as they are need no chain, and their users would gain nothing from one.
bool ChainFinder::computesLargeOperand(int dot) const {
  const Node &node = graph.nodes[dot];
  int producer = producers[node.operands[dwarfsTheRest(graph, node, 1)]];
  while (isFree(producer) && isLayoutNode(graph.nodes[producer]))
    producer = producers[graph.nodes[producer].operands[0]];
  return isFree(producer);
}

bool ChainFinder::isHeavy(const Node &node) const {
  return !isBroadcastNode(node) &&
         llvm::any_of(llvm::concat<const int>(node.operands, node.results),
                      [&](int value) { return graph.sizeOf(value) >= chain.seedSize / 8; });
}

std::optional<NodePlaces> ChainFinder::follow(int index, unsigned position,
                                              const AxisPlaces &places) const {
  if (!isFree(index) || chain.members.size() == maxMembers ||
      (!takesContractions && isa<DotGeneralOp>(graph.nodes[index].op)))
    return std::nullopt;
  const Node &node = graph.nodes[index];
  std::optional<NodePlaces> found = followAxes(graph, node, chain.sizes, position, places);
  if (!found || !node.isPlain || !isa<DotGeneralOp>(node.op) ||
      dwarfsTheRest(graph, node, position))
    return found;
  bool isBatched = llvm::any_of(llvm::seq(places.size()), [&](size_t axis) {
    return (*found)[0][axis].isPresent() && (*found)[1][axis].isPresent();
  });
  return isBatched ? found : std::nullopt;
}

const AxisPlaces *ChainFinder::placesOf(int value) const {
  auto member = chain.members.find(producers[value]);
  if (member == chain.members.end())
    return nullptr;
  const Node &node = graph.nodes[member->first];
  return &member->second[node.operands.size() +
                         (llvm::find(node.results, value) - node.results.begin())];
}

int ChainFinder::firstOutsideUse(int value) const {
  int first = INT_MAX;
  for (int user : users[value])
    if (!chain.members.contains(user) || copies.contains(user))
      first = std::min(first, runsAt[user]);
  return first;
}

bool ChainFinder::addUser(int index) {
  if (!isFree(index))
    return false;
  const Node &node = graph.nodes[index];
  std::optional<NodePlaces> found;
  for (auto [position, operand] : llvm::enumerate(node.operands)) {
    const AxisPlaces *places = placesOf(operand);
    if (places && !found)
      found = follow(index, position, *places);
    if (places && (!found || (*found)[position] != *places))
      return false;
  }
  chain.members[index] = *found;
  return true;
}

void ChainFinder::growForwards() {
  int seed = chain.members.begin()->first;
  std::set<std::pair<int, int>> waiting;
  for (int index = seed;;) {
    for (int result : graph.nodes[index].results)
      for (int user : users[result])
        waiting.emplace(runsAt[user], user);
    if (waiting.empty())
      break;
    index = waiting.extract(waiting.begin()).value().second;
    // A distant user would keep the chain's inputs alive for long.
    if (index > seed + 2 * maxMembers || !addUser(index))
      break;
  }
  while (!isHeavy(graph.nodes[chain.members.rbegin()->first]))
    chain.members.erase(std::prev(chain.members.end()));

  // A broadcast that is needed outside is made there again, so that it takes no memory.
  for (int index : llvm::reverse(llvm::make_first_range(chain.members)))
    if (const Node &node = graph.nodes[index];
        isBroadcastNode(node) && firstOutsideUse(node.results[0]) != INT_MAX)
      copies.insert(index);
}

bool ChainFinder::addProducer(int index) {
  const Node &node = graph.nodes[index];
  std::optional<NodePlaces> found;
  int firstUse = INT_MAX;
  for (auto [number, result] : llvm::enumerate(node.results)) {
    unsigned position = node.operands.size() + number;
    firstUse = std::min(firstUse, firstOutsideUse(result));
    for (const auto &[user, places] : chain.members)
      for (auto [operand, wanted] : llvm::zip(graph.nodes[user].operands, places)) {
        if (operand == result && !found)
          found = follow(index, position, wanted);
        if (operand == result && (!found || (*found)[position] != wanted))
          return false;
      }
  }

  const AxisPlaces &places = found->back();
  bool isGenerated = generatedDepths[node.results[0]] >= 0;
  bool isMadeAgain = isGenerated && graph.sizeOf(node.results[0]) >= hugeSize &&
                     llvm::any_of(places, std::mem_fn(&AxisPlace::isPresent));
  if (!hasAllAxes(places) && !isMadeAgain)
    return false;
  if (firstUse != INT_MAX && (isMadeAgain || isLayoutNode(node)))
    copies.insert(index);
  else if (firstUse <= chain.members.rbegin()->first || (firstUse != INT_MAX && isGenerated))
    return false;
  chain.members[index] = *found;
  return true;
}

/// The last node comes first, so that all users of a node have been decided on before it.
void ChainFinder::growBackwards() {
  std::set<int> waiting;
  auto awaitProducers = [&](int index) {
    for (int operand : graph.nodes[index].operands)
      if (isFree(producers[operand]) && !placesOf(operand))
        waiting.insert(producers[operand]);
  };
  llvm::for_each(llvm::make_first_range(chain.members), awaitProducers);
  while (!waiting.empty())
    if (int index = waiting.extract(std::prev(waiting.end())).value(); addProducer(index))
      awaitProducers(index);
}

/// Small work that needs nothing from the chain is cheaper done once than in each block.
void ChainFinder::dropLeadingNodes() {
  for (auto member = chain.members.begin(); member != chain.members.end();) {
    const Node &node = graph.nodes[member->first];
    bool isNeeded =
        isHeavy(node) || llvm::any_of(node.operands, [&](int value) { return placesOf(value); });
    member = isNeeded ? std::next(member) : chain.members.erase(member);
  }
}

void ChainFinder::replaceByStep() {
  int last = chain.members.rbegin()->first, heavyCount = 0;
  for (int index : llvm::make_first_range(chain.members)) {
    const Node &node = graph.nodes[index];
    heavyCount += isHeavy(node) && !node.isView;
    for (int result : node.results)
      if (!copies.contains(index) && firstOutsideUse(result) != INT_MAX)
        chain.outputs.push_back(result);
  }
  if (chain.reducer && !llvm::is_contained(chain.outputs, graph.nodes[last].results[0]))
    return;
  std::optional<Node> step =
      heavyCount > 1 && !chain.outputs.empty() ? planBlocks(graph, chain) : std::nullopt;
  if (!step)
    return;

  for (int index : llvm::make_first_range(chain.members)) {
    int source = graph.nodes[index].operands[0];
    if (!copies.contains(index)) {
      fates[index] = Fate::Absorbed;
      runsAt[index] = last;
    } else if (placesOf(source) && fates[producers[source]] != Fate::Copied) {
      fates[index] = Fate::Settled;
      runsAt[index] = last;
    } else {
      fates[index] = Fate::Copied;
    }
  }
  for (int operand : step->operands)
    users[operand].push_back(last);
  fates[last] = Fate::Settled;
  graph.nodes[last] = std::move(*step);
}

/// Puts the nodes where they run, and drops those that nothing needs any more.
void ChainFinder::reorder() {
  auto order = llvm::to_vector(llvm::seq<int>(graph.nodes.size()));
  auto key = [&](int index) { return std::tuple(runsAt[index], runsAt[index] != index, index); };
  llvm::sort(order, [&](int a, int b) { return key(a) > key(b); });
  std::vector<bool> isUsed(graph.values.size());
  for (int result : graph.results)
    isUsed[result] = true;
  std::vector<Node> nodes;
  for (int index : order) {
    Node &node = graph.nodes[index];
    if (fates[index] == Fate::Absorbed ||
        (fates[index] == Fate::Copied && !isUsed[node.results[0]]))
      continue;
    for (int operand : node.operands)
      isUsed[operand] = true;
    nodes.push_back(std::move(node));
  }
  std::ranges::reverse(nodes);
  graph.nodes = std::move(nodes);
}

void ChainFinder::growFrom(int seed) {
  std::optional<Chain> started = isFree(seed) ? startChain(graph, seed) : std::nullopt;
  if (!started || (isa<DotGeneralOp>(graph.nodes[seed].op) && !computesLargeOperand(seed)))
    return;
  chain = std::move(*started);
  copies.clear();
  if (!chain.reducer)
    growForwards();
  growBackwards();
  dropLeadingNodes();
  replaceByStep();
}

/// A concatenation only gets what is left, or the rope of the keys would cut an attention in two.
void ChainFinder::run() {
  for (bool isConcatenation : {false, true}) {
    takesContractions = !isConcatenation;
    for (auto [seed, node] : llvm::enumerate(graph.nodes))
      if (isa<ConcatenateOp>(node.op) == isConcatenation)
        growFrom(seed);
  }
  reorder();
}

} // namespace

void formChains(StepGraph &graph) {
  if (llvm::any_of(llvm::seq<int>(graph.values.size()), [&](int value) {
        return graph.isStatic(value) && graph.sizeOf(value) >= smallestSeed;
      })) {
    postponeSummaries(graph);
    ChainFinder(graph).run();
  }
}

} // namespace hlokit
