// On small tensors, making and passing a Tensor takes longer than the arithmetic. So each value of
// such a loop gets a fixed offset in one arena, and the regions become lists of loops on offsets.
// For `while (i < 100) { x = x * c + xs[i]; i = i + 1 }` on f32[4]:
//
//   arena        i at 0, x at 16, then 100, c, 1 and the results of the instructions
//   condition    p = less(i, 100)
//   body         a = multiply(x, c)    b = window of xs at i    y = add(a, b)    j = add(i, 1)
//                i = copy(j)    x = copy(y)
//
// Large tensors, such as xs, stay outside. The loop may read them, and update those that it
// carries.

#include "hlokit/interpreter/fused/SmallLoop.h"

#include "hlokit/interpreter/fused/LoopCode.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/kernels/Elementwise.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

constexpr int64_t mostSmallBytes = 1 << 14, mostArenaBytes = 1 << 18, mostCachedBytes = 1 << 25;

/// A product reads weights a fifth faster if they start on a cache line, which those of NumPy and
/// of files need not. That pays for a copy once the loop has gone on for a while.
constexpr int64_t tripsBeforeAligning = 8, mostAlignedBytes = 1 << 21;

Tensor aligned(const Tensor &weights) {
  if (uintptr_t(weights.bytes) % 64 == 0 || !weights.isDense() ||
      weights.size() * byteWidth(weights.type) > mostAlignedBytes)
    return weights;
  Tensor copied = Tensor::allocate(weights.type, weights.shape);
  copy(weights, copied);
  return copied;
}

/// A scan's output starts as zeros. Those that another core wrote are slow to take from its cache
/// row by row, so this thread writes as many as a cache could hold.
Tensor writableHere(Tensor tensor) {
  if (!tensor.isSplat() || tensor.size() * byteWidth(tensor.type) > mostCachedBytes)
    return std::move(tensor).writable();
  Tensor filled = Tensor::allocate(tensor.type, tensor.shape);
  fillLoop(tensor.type)(filled.bytes, tensor.bytes, nullptr, nullptr, filled.size(), 0);
  return filled;
}

std::optional<SmallProduct> smallProductOf(const StepGraph &graph, const StepGraph::Node &node) {
  auto dot = node.isPlain ? dyn_cast<DotGeneralOp>(node.op) : nullptr;
  if (!dot || !dot.isPlain() || dot.getAlgorithmAttr() ||
      llvm::any_of(llvm::concat<const int>(node.operands, node.results),
                   [&](int value) { return graph.values[value].type.element != ElementType::F32; }))
    return std::nullopt;
  ArrayRef<int64_t> lhs = graph.shapeOf(node.operands[0]), rhs = graph.shapeOf(node.operands[1]);
  DotDimensionNumbersAttr numbers = dot.getDotDimensionNumbers();
  if (!numbers.getLhsBatchingDimensions().empty() ||
      !numbers.getLhsContractingDimensions().equals(std::ssize(lhs) - 1) ||
      !numbers.getRhsContractingDimensions().equals(int64_t(0)))
    return std::nullopt;
  return SmallProduct::of(product(lhs.drop_back()), product(rhs.drop_front()), rhs[0]);
}

class SmallLoop {
public:
  /// Whether the loop is one of small steps.
  bool record(const StepGraph &conditionGraph, const StepGraph &bodyGraph);
  void run(Call &call) const;

private:
  /// Until `record` returns, `graph`, `homes` and `code` are those of the region in hand.
  bool recordRegion(const StepGraph &region, LoopCode &into, unsigned firstCapture);
  bool addNode(const StepGraph::Node &node);
  bool addWindowMove(const StepGraph::Node &node);
  void addLayout(const StepGraph::Node &node);
  bool carryResults();
  bool isSmall(int value) const;
  Home reserve(ElementType type, ArrayRef<int64_t> shape);
  Home addInput(int value, int input);
  void addCopy(Loop loop, const Home &from, const Home &to);

  LoopCode condition, body;
  int64_t predicate = 0, arenaBytes = 0;
  std::vector<Home> carried;
  /// The inputs that start in the arena, and the large ones that the loop writes to.
  std::vector<std::pair<int, Home>> loads;
  SmallVector<int> updated;
  /// The large inputs that contractions read.
  SmallVector<int> factors;
  Tensors constants;
  unsigned firstConstant = 0;

  const StepGraph *graph = nullptr;
  LoopCode *code = nullptr;
  std::vector<Home> homes;
  std::vector<int> usesLeft;
};

bool SmallLoop::isSmall(int value) const {
  return graph->sizeOf(value) * byteWidth(graph->values[value].type.element) <= mostSmallBytes;
}

Home SmallLoop::reserve(ElementType type, ArrayRef<int64_t> shape) {
  int64_t bytes = product(shape) * byteWidth(type);
  int64_t offset = llvm::alignTo(arenaBytes, bytes >= 64 ? 64 : 16);
  arenaBytes = offset + bytes;
  return {Tensor::borrow(type, shape, nullptr), offset};
}

Home SmallLoop::addInput(int value, int input) {
  if (!isSmall(value))
    return {.input = input};
  return loads
      .emplace_back(input, reserve(graph->values[value].type.element, graph->shapeOf(value)))
      .second;
}

void SmallLoop::addCopy(Loop loop, const Home &from, const Home &to) {
  code->push_back({loop, {int32_t(to.offset), int32_t(from.offset)}, to.layout.size()});
}

void SmallLoop::addLayout(const StepGraph::Node &node) {
  const Home &from = homes[node.operands[0]];
  Home &to = homes[node.results[0]];
  ArrayRef<int64_t> shape = graph->shapeOf(node.results[0]);
  // Only the view's strides and its distance from the start are of use.
  static std::byte anyArena[mostSmallBytes];
  View view = collapse(
      layOut(node.op, Tensor::borrow(from.layout.type, from.layout.shape, anyArena), shape));
  Home start{Tensor::borrow(view.type, shape, nullptr), from.offset + (view.bytes - anyArena)};
  to = view.isDense() ? start : reserve(view.type, shape);
  if (view.isDense())
    return;
  if (view.isSplat())
    return addCopy(fillLoop(view.type), start, to);
  code->push_back({.action = [view, first = start.offset, offset = to.offset](LoopState &state) {
    View placed = view;
    placed.bytes = state.arena + first;
    readElements(placed, 0, placed.size(), state.arena + offset);
  }});
}

bool SmallLoop::addWindowMove(const StepGraph::Node &node) {
  bool isUpdate = isa<DynamicUpdateSliceOp>(node.op);
  if (!node.isPlain || (!isUpdate && !isa<DynamicSliceOp>(node.op)))
    return false;
  ElementType indexType = graph->values[node.operands.back()].type.element;
  int source = node.operands[0], result = node.results[0];
  Home whole = homes[source];
  bool mayOverwrite = code == &body && whole.input < int(carried.size()) && usesLeft[source] == 0;
  if ((indexType != ElementType::I32 && indexType != ElementType::I64) ||
      !isSmall(isUpdate ? node.operands[1] : result) ||
      (isUpdate && !whole.isSmall() && !mayOverwrite))
    return false;

  if (isUpdate && !whole.isSmall()) {
    homes[result] = whole;
    updated.push_back(whole.input);
  } else {
    homes[result] = reserve(graph->values[result].type.element, graph->shapeOf(result));
    if (isUpdate)
      addCopy(copyLoop(whole.layout.type), whole, homes[result]);
  }
  Dims starts;
  for (int index : ArrayRef(node.operands).drop_front(1 + isUpdate))
    starts.push_back(homes[index].offset);
  code->push_back({.action = WindowMove(isUpdate ? homes[result] : whole, graph->shapeOf(source),
                                        homes[isUpdate ? node.operands[1] : result], starts,
                                        indexType == ElementType::I64, isUpdate)});
  return true;
}

bool SmallLoop::addNode(const StepGraph::Node &node) {
  if (addWindowMove(node))
    return true;
  // A step with effects, such as a `send`, might keep an operand for longer than the arena holds
  // it.
  if (!llvm::all_of(node.results, [&](int value) { return isSmall(value); }) ||
      (!node.loop && !isMemoryEffectFree(node.op)))
    return false;
  if (isLayoutNode(node) && isSmall(node.operands[0])) {
    addLayout(node);
    return true;
  }

  for (int result : node.results)
    homes[result] = reserve(graph->values[result].type.element, graph->shapeOf(result));
  if (!node.loop) {
    StepAction action{node.op, node.step, node.captureCount,
                      node.isPlain && isa<DotGeneralOp>(node.op)};
    for (int operand : node.operands) {
      action.operands.push_back(homes[operand]);
      if (isa<DotGeneralOp>(node.op) && !homes[operand].isSmall())
        factors.push_back(homes[operand].input);
    }
    for (int result : node.results)
      action.results.push_back(homes[result]);
    action.product = smallProductOf(*graph, node);
    code->push_back({.action = std::move(action)});
    return true;
  }
  const Home &result = homes[node.results[0]];
  LoopInstruction instruction{
      node.loop, {int32_t(result.offset)}, result.layout.size(), node.parameter};
  for (auto [i, operand] : llvm::enumerate(node.operands)) {
    Home home = homes[operand];
    if (!home.isSmall() || (home.layout.rank() && home.layout.shape != result.layout.shape))
      return false;
    if (home.layout.size() != instruction.count) {
      home = reserve(home.layout.type, result.layout.shape);
      addCopy(fillLoop(home.layout.type), homes[operand], home);
    }
    instruction.offsets[i + 1] = home.offset;
  }
  code->push_back(instruction);
  return true;
}

bool SmallLoop::recordRegion(const StepGraph &region, LoopCode &into, unsigned firstCapture) {
  graph = &region;
  code = &into;
  homes.assign(region.values.size(), {});
  usesLeft.assign(region.values.size(), 0);
  for (const StepGraph::Node &node : region.nodes)
    for (int operand : node.operands)
      ++usesLeft[operand];
  for (int result : region.results)
    ++usesLeft[result];

  for (auto [i, argument] : llvm::enumerate(region.arguments)) {
    if (i == carried.size())
      carried.push_back(addInput(argument, i));
    homes[argument] = carried[i];
  }
  for (auto [i, capture] : llvm::enumerate(region.captures))
    homes[capture] = addInput(capture, firstCapture + i);
  for (auto [i, value] : llvm::enumerate(region.values))
    if (value.constant && usesLeft[i]) {
      homes[i] = addInput(i, firstConstant + constants.size());
      constants.push_back(*value.constant);
    }
  return llvm::all_of(region.nodes, [&](const StepGraph::Node &node) {
    for (int operand : node.operands)
      --usesLeft[operand];
    return addNode(node) && arenaBytes <= mostArenaBytes;
  });
}

bool SmallLoop::carryResults() {
  int64_t carriedBytes = 0;
  for (const Home &home : carried)
    if (home.isSmall())
      carriedBytes = home.offset + 1 + (home.layout.size() - 1) * byteWidth(home.layout.type);
  std::vector<std::pair<Home, Home>> moves;
  for (auto [result, to] : llvm::zip(graph->results, carried)) {
    Home from = homes[result];
    if (from.input != to.input || from.layout.shape != to.layout.shape)
      return false;
    if (!to.isSmall() || from.offset == to.offset)
      continue;
    // One that is another argument is set aside first, since that may change before it is read.
    if (from.offset < carriedBytes) {
      from = reserve(to.layout.type, to.layout.shape);
      addCopy(copyLoop(to.layout.type), homes[result], from);
    }
    moves.emplace_back(from, to);
  }
  for (const auto &[from, to] : moves)
    addCopy(copyLoop(to.layout.type), from, to);
  return true;
}

bool SmallLoop::record(const StepGraph &conditionGraph, const StepGraph &bodyGraph) {
  for (const StepGraph *region : {&conditionGraph, &bodyGraph})
    for (int value : llvm::seq<int>(region->values.size()))
      if (!region->isStatic(value))
        return false;
  unsigned firstCapture = bodyGraph.arguments.size();
  unsigned firstBodyCapture = firstCapture + conditionGraph.captures.size();
  firstConstant = firstBodyCapture + bodyGraph.captures.size();
  if (!recordRegion(conditionGraph, condition, firstCapture))
    return false;
  predicate = homes[conditionGraph.results[0]].offset;
  return recordRegion(bodyGraph, body, firstBodyCapture) && carryResults();
}

void SmallLoop::run(Call &call) const {
  Tensor arena = Tensor::allocate(ElementType::U8, arenaBytes + 64);
  LoopState state{call, arena.bytes + (-uintptr_t(arena.bytes) & 63), {}};
  state.inputs.reserve(firstConstant + constants.size());
  llvm::move(call.operands, std::back_inserter(state.inputs));
  llvm::append_range(state.inputs, call.captures);
  llvm::append_range(state.inputs, constants);
  for (const auto &[input, home] : loads)
    copyWindow(state.inputs[input], state[home]);
  for (int input : updated)
    state.inputs[input] = writableHere(std::move(state.inputs[input]));

  for (unsigned iteration = 1;; ++iteration) {
    runCode(condition, state);
    if (state.arena[predicate] == std::byte())
      break;
    runCode(body, state);
    if (iteration == tripsBeforeAligning)
      for (int input : factors)
        state.inputs[input] = aligned(state.inputs[input]);
    if (iteration % 64 == 0)
      call.checkCancelled();
  }
  for (auto [result, home] : llvm::zip(call.results, carried))
    result = home.isSmall() ? state[home].writable() : state[home];
}

} // namespace

Step planSmallLoop(const StepGraph &condition, const StepGraph &body, Step general) {
  auto loop = std::make_shared<SmallLoop>();
  if (!loop->record(condition, body))
    return general;
  return [loop, general = std::move(general)](Call &call) {
    call.run.profile ? general(call) : loop->run(call);
  };
}

} // namespace hlokit
