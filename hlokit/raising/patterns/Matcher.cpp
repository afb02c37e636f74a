#include "hlokit/raising/patterns/Matcher.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

/// Bounds the search from one value, since each commutative op doubles the choices.
constexpr int64_t kMostSteps = 4000;
constexpr size_t kLongestChain = 6;

/// The op that makes `value`, if that goes on with a chain of sums or of products named `name`.
Operation *chainLink(Value value, StringRef name) {
  Operation *op = value.getDefiningOp();
  bool chains =
      name == stablehlo::AddOp::getOperationName() || name == stablehlo::MulOp::getOperationName();
  return chains && op && stepOf(op).name == name ? op : nullptr;
}

/// The terms of an example's chain. A partial result that it uses elsewhere stays one term.
SmallVector<Value> termsOfChain(const OpStep &step) {
  SmallVector<Value> terms(step.operands);
  for (size_t next = 0; next < terms.size() && terms.size() < kLongestChain;)
    if (Operation *op = chainLink(terms[next], step.name); op && op->hasOneUse()) {
      OpStep inner = stepOf(op);
      terms[next] = inner.operands[0];
      terms.push_back(inner.operands[1]);
    } else {
      ++next;
    }
  return terms;
}

Attribute attributeOf(Type type, double number) {
  Builder builder(type.getContext());
  if (isa<FloatType>(type))
    return type.isF64() ? builder.getF64FloatAttr(number) : builder.getF32FloatAttr(number);
  return type.isInteger(1) ? builder.getBoolAttr(number != 0)
                           : Attribute(builder.getI64IntegerAttr(int64_t(number)));
}

} // namespace

PatternMatcher::PatternMatcher(func::FuncOp example, const Rewriter &program)
    : example(example), returned(example.front().getTerminator()->getOperands()), program(program),
      rootName(stepOf(sourcesOf(returned[0]).back().getDefiningOp()).name),
      endsInLayout(sourcesOf(returned[0]).size() > 1) {}

bool PatternMatcher::mayEndAt(Value root) const {
  Operation *op = (endsInLayout ? sourcesOf(root).back() : root).getDefiningOp();
  return op && stepOf(op).name == rootName;
}

std::optional<Occurrence> PatternMatcher::find(Value root) {
  objection.clear();
  if (!mayEndAt(root))
    return std::nullopt;
  // Reordering comes second, so that its many choices never use up the steps of a plain match.
  bool isFound = llvm::any_of(std::array{false, true}, [&](bool reorders) {
    match = {.nodes = {}, .results = SmallVector<Edge, 1>(returned.size())};
    agenda.clear();
    covered.clear();
    for (size_t position = returned.size(); position-- > 0;)
      agenda.push_back({{returned[position], position ? nullptr : root}, {}, position});
    stepsLeft = kMostSteps;
    reordersChains = reorders;
    return solve();
  });
  if (!isFound)
    return std::nullopt;

  Occurrence found;
  for (BlockArgument argument : example.getArguments()) {
    Value value = match.nodes[nodeOf(argument)].values[kProgram];
    if (StringAttr name = capturedName(argument))
      found.attributes.set(
          name, attributeOf(getElementTypeOrSelf(value), *program.facts().constantOf(value)));
    else
      found.operands.push_back(value);
  }
  for (const Edge &result : match.results)
    found.results.push_back(result.values[kProgram]);
  found.ops.insert_range(covered);
  return found;
}

/// The number of nodes if there is none yet.
size_t PatternMatcher::nodeOf(Value ours, Value theirs) const {
  auto isIt = [&](const Node &node) {
    return node.values[kExample] == ours && (!theirs || node.values[kProgram] == theirs);
  };
  return llvm::find_if(match.nodes, isIt) - match.nodes.begin();
}

// Each of these tries its choices in turn, and on failure leaves the search as it found it.
bool PatternMatcher::solve() {
  if (agenda.empty())
    return isComplete();
  if (--stepsLeft < 0)
    return false;
  Task task = agenda.pop_back_val();
  if (task.values[kProgram] ? solveEdge(task) : solveResult(task.position))
    return true;
  agenda.push_back(task);
  return false;
}

bool PatternMatcher::isComplete() {
  stepsLeft -= match.nodes.size();
  // What lies within one call is found in its function.
  SmallPtrSet<Operation *, 4> calls;
  for (const Node &node : match.nodes)
    if (node.kind == Node::Kind::Computed)
      calls.insert(program.callOf(node.op(kProgram)));
  if (calls.size() == 1 && *calls.begin())
    return false;
  Objection found = compareDetails(match);
  if (found.empty())
    found = axes.compare(match);
  if (objection.empty())
    objection = found;
  return found.empty();
}

SmallVector<Value> PatternMatcher::valuesNearMatch() const {
  constexpr size_t kMostValues = 256;
  Block *block = Value(match.results.front().values[kProgram]).getParentBlock();
  SetVector<Value> values;
  for (const Node &node : match.nodes)
    if (node.kind == Node::Kind::Argument || node.kind == Node::Kind::Computed)
      values.insert(node.values[kProgram]);
  for (size_t next = 0; next < values.size(); ++next)
    for (Operation *user : values[next].getUsers()) {
      if (values.size() >= kMostValues)
        break;
      values.insert_range(user->getResults());
    }
  return llvm::filter_to_vector(values.getArrayRef(), [&](Value value) {
    return value.getParentBlock() == block && value.getDefiningOp() && !value.use_empty();
  });
}

bool PatternMatcher::solveResult(size_t position) {
  return llvm::any_of(valuesNearMatch(), [&](Value value) {
    return solveEdge({{returned[position], value}, {}, position});
  });
}

bool PatternMatcher::solveEdge(const Task &task) {
  SmallVector<Value, 4> ours = sourcesOf(task.values[kExample]);
  SmallVector<Value, 4> theirs = sourcesOf(task.values[kProgram]);
  if (auto argument = dyn_cast<BlockArgument>(ours.back()))
    return capturedName(argument) ? solveCaptured(task, argument)
                                  : solveArgument(task, argument, theirs, ours.size() > 1);
  // A result takes in no more of what follows it than the example's does.
  if (!task.user && ours.size() == 1 && theirs.size() > 1)
    return false;
  return solveOp(task, ours.back(), theirs);
}

bool PatternMatcher::solveArgument(const Task &task, Value argument, Values theirs,
                                   bool isRearranged) {
  size_t node = nodeOf(argument);
  bool isNew = node == match.nodes.size();
  for (size_t step : llvm::seq(theirs.size())) {
    size_t chosen = isRearranged ? theirs.size() - 1 - step : step;
    if (isNew)
      match.nodes.push_back({Node::Kind::Argument, {argument, theirs[chosen]}});
    if (match.nodes[node].values[kProgram] == theirs[chosen] &&
        link(task, node, theirs.take_front(chosen)))
      return true;
    if (isNew)
      match.nodes.pop_back();
  }
  return false;
}

bool PatternMatcher::solveCaptured(const Task &task, Value argument) {
  const Facts &facts = program.facts();
  std::optional<double> number = facts.constantOf(task.values[kProgram]);
  size_t node = nodeOf(argument);
  bool isNew = node == match.nodes.size();
  if (!number || (!isNew && number != facts.constantOf(match.nodes[node].values[kProgram])))
    return false;
  // The ops that compute the constant go into the decomposition.
  SetVector<Value> parts;
  parts.insert(task.values[kProgram]);
  for (size_t next = 0; next < parts.size() && --stepsLeft >= 0; ++next)
    for (Value operand : parts[next].getDefiningOp()->getOperands())
      if (facts.constantOf(operand))
        parts.insert(operand);
  if (isNew)
    match.nodes.push_back({Node::Kind::Captured, {argument, task.values[kProgram]}});
  if (stepsLeft >= 0 && link(task, node, parts.getArrayRef()))
    return true;
  if (isNew)
    match.nodes.pop_back();
  return false;
}

bool PatternMatcher::solveOp(const Task &task, Value ours, Values theirs) {
  auto a = cast<OpResult>(ours);
  auto b = dyn_cast<OpResult>(theirs.back());
  if (!b || a.getResultNumber() != b.getResultNumber())
    return false;
  OpStep expected = stepOf(a.getOwner()), found = stepOf(b.getOwner());
  if (expected.name != found.name || expected.operands.size() != found.operands.size())
    return false;
  if (size_t node = nodeOf(a, b); node < match.nodes.size())
    return link(task, node, theirs);

  match.nodes.push_back(
      {isConstant(a.getOwner()) ? Node::Kind::Constant : Node::Kind::Computed, {a, b}});
  SmallVector<Value> terms = reordersChains ? termsOfChain(expected) : SmallVector<Value>();
  bool commutes = a.getOwner()->hasTrait<OpTrait::IsCommutative>() && found.operands.size() == 2 &&
                  !llvm::all_equal(found.operands) && !llvm::all_equal(expected.operands);
  if (terms.size() > expected.operands.size()
          ? solveChain(task, theirs, terms, found.operands, 0)
          : solveOperands(task, theirs, expected.operands, found.operands) ||
                (commutes && solveOperands(task, theirs, expected.operands,
                                           {found.operands[1], found.operands[0]})))
    return true;
  match.nodes.pop_back();
  return false;
}

/// Pairs these as the operands of the last node.
bool PatternMatcher::solveOperands(const Task &task, Values theirs, Values expected, Values found) {
  size_t node = match.nodes.size() - 1, tasks = agenda.size();
  match.nodes[node].operands.assign(expected.size(), {});
  for (size_t position = expected.size(); position-- > 0;)
    agenda.push_back({{expected[position], found[position]}, node, position});
  if (link(task, node, theirs))
    return true;
  agenda.truncate(tasks);
  return false;
}

/// Takes the program's chain apart, beyond its first `settled` terms, until it has as many as the
/// example's. Then it tries them in each order.
bool PatternMatcher::solveChain(const Task &task, Values theirs, Values expected,
                                SmallVector<Value> found, size_t settled) {
  if (found.size() == expected.size()) {
    auto order = llvm::to_vector(llvm::seq(found.size()));
    do {
      if (solveOperands(task, theirs, expected,
                        llvm::map_to_vector(order, [&](size_t each) { return found[each]; })))
        return true;
    } while (stepsLeft >= 0 && std::next_permutation(order.begin(), order.end()));
    return false;
  }
  StringRef name = stepOf(theirs.back().getDefiningOp()).name;
  for (size_t next = settled; next < found.size(); ++next)
    if (Operation *op = chainLink(found[next], name)) {
      SmallVector<Value> longer = found;
      OpStep inner = stepOf(op);
      longer[next] = inner.operands[0];
      longer.push_back(inner.operands[1]);
      covered.push_back(op);
      if (solveChain(task, theirs, expected, std::move(longer), next))
        return true;
      covered.pop_back();
    }
  return false;
}

/// Ends an edge in `node`, and takes the ops of `passed` into the occurrence.
bool PatternMatcher::link(const Task &task, size_t node, Values passed) {
  Edge &edge =
      task.user ? match.nodes[*task.user].operands[task.position] : match.results[task.position];
  edge = {node, task.values};
  size_t before = covered.size();
  for (Value value : passed)
    covered.push_back(value.getDefiningOp());
  if (solve())
    return true;
  covered.truncate(before);
  return false;
}

} // namespace hlokit::raising
