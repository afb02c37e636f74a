#include "hlokit/raising/patterns/Matcher.h"

#include "hlokit/composite/Outliner.h"

using namespace mlir;

namespace hlokit::patterns {
namespace {

/// Bounds the search from one value, since each commutative op doubles the choices.
constexpr int64_t kMostSteps = 4000;

bool isSame(const Place &a, const Place &b) { return a.value == b.value && a.frame == b.frame; }

} // namespace

Matcher::Matcher(func::FuncOp example, Graph &examples, Graph &program)
    : example(example), returned(example.front().getTerminator()->getOperands()),
      examples(examples), program(program),
      rootName(stepOf(examples.sourcesOf({returned[0]}).back().place.value.getDefiningOp()).name) {}

std::optional<Occurrence> Matcher::find(Value root) {
  objection.clear();
  SmallVector<Source, 4> sources = program.sourcesOf({root});
  Operation *op = sources.back().place.value.getDefiningOp();
  if (!op || stepOf(op).name != rootName)
    return std::nullopt;
  match = {.nodes = {}, .results = SmallVector<Edge, 1>(returned.size())};
  agenda.clear();
  places.clear();
  covered.clear();
  for (size_t position = returned.size(); position-- > 0;)
    agenda.push_back({{Place{returned[position]}, Place{position ? nullptr : root}}, {}, position});
  stepsLeft = kMostSteps;
  if (!solve())
    return std::nullopt;

  Occurrence found;
  found.operands.resize(example.getNumArguments());
  for (const Node &node : match.nodes)
    if (node.kind == Node::Kind::Argument)
      found.operands[cast<BlockArgument>(node.values[kExample]).getArgNumber()] =
          node.values[kProgram];
  for (const Edge &result : match.results)
    found.results.push_back(result.values[kProgram]);
  found.ops.insert_range(covered);
  return found;
}

// Each of these tries its choices in turn, and on failure leaves the search as it found it.
bool Matcher::solve() {
  if (agenda.empty())
    return isComplete();
  if (--stepsLeft < 0)
    return false;
  Task task = agenda.pop_back_val();
  if (task.places[kProgram].value ? solveEdge(task) : solveResult(task.position))
    return true;
  agenda.push_back(task);
  return false;
}

bool Matcher::isComplete() {
  stepsLeft -= match.nodes.size();
  // What lies within one call is found in its function.
  SmallPtrSet<Operation *, 4> owners;
  for (auto [node, place] : llvm::zip(match.nodes, places))
    if (node.kind == Node::Kind::Computed)
      owners.insert(place[kProgram].outermostOp());
  if (owners.size() == 1 && isa<func::CallOp>(*owners.begin()))
    return false;
  Objection found = compareDetails(match);
  if (found.empty())
    found = compareAxes(match);
  if (objection.empty())
    objection = found;
  return found.empty();
}

SmallVector<Value> Matcher::valuesNearMatch() const {
  constexpr size_t kMostValues = 256;
  Block *block = Value(match.results.front().values[kProgram]).getParentBlock();
  SetVector<Value> values;
  for (auto [node, place] : llvm::zip(match.nodes, places))
    if (node.kind != Node::Kind::Constant && !place[kProgram].frame)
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

bool Matcher::solveResult(size_t position) {
  return llvm::any_of(valuesNearMatch(), [&](Value value) {
    return solveEdge({{Place{returned[position]}, Place{value}}, {}, position});
  });
}

bool Matcher::solveEdge(const Task &task) {
  SmallVector<Source, 4> ours = examples.sourcesOf(task.places[kExample]);
  SmallVector<Source, 4> theirs = program.sourcesOf(task.places[kProgram]);
  auto isRearranged = [](Sources sources) {
    return llvm::any_of(sources.drop_back(), [](const Source &source) {
      return !isa_and_present<func::CallOp>(source.place.value.getDefiningOp()) &&
             isa<OpResult>(source.place.value);
    });
  };
  if (isa<BlockArgument>(ours.back().place.value))
    return solveArgument(task, ours.back(), theirs, isRearranged(ours));
  // A result takes in no more of what follows it than the example's does.
  if (!task.user && !isRearranged(ours) && isRearranged(theirs))
    return false;
  return solveOp(task, ours.back(), theirs);
}

bool Matcher::solveArgument(const Task &task, const Source &ours, Sources theirs,
                            bool isRearranged) {
  size_t node = llvm::find_if(places, [&](auto &p) { return isSame(p[kExample], ours.place); }) -
                places.begin();
  bool isNew = node == places.size();
  for (size_t step : llvm::seq(theirs.size())) {
    size_t chosen = isRearranged ? theirs.size() - 1 - step : step;
    const Place &place = theirs[chosen].place;
    if (place.frame || (!isNew && !isSame(places[node][kProgram], place)))
      continue;
    if (isNew) {
      match.nodes.push_back({Node::Kind::Argument, {ours.place.value, place.value}});
      places.push_back({ours.place, place});
    }
    if (link(task, node, ours, theirs, chosen))
      return true;
    if (isNew) {
      match.nodes.pop_back();
      places.pop_back();
    }
  }
  return false;
}

bool Matcher::solveOp(const Task &task, const Source &ours, Sources theirs) {
  Pair<Place> pair{ours.place, theirs.back().place};
  auto a = cast<OpResult>(pair[kExample].value);
  auto b = dyn_cast<OpResult>(pair[kProgram].value);
  if (!b || a.getResultNumber() != b.getResultNumber())
    return false;
  Step expected = stepOf(a.getOwner()), found = stepOf(b.getOwner());
  if (expected.name != found.name || expected.operands.size() != found.operands.size())
    return false;
  size_t node =
      llvm::find_if(places, [&](auto &p) { return llvm::equal(p, pair, isSame); }) - places.begin();
  if (node < places.size())
    return link(task, node, ours, theirs, theirs.size() - 1);

  size_t tasks = agenda.size(), count = expected.operands.size();
  match.nodes.push_back({isConstant(a.getOwner()) ? Node::Kind::Constant : Node::Kind::Computed,
                         {a, b},
                         SmallVector<Edge, 2>(count)});
  places.push_back(pair);
  bool commutes = a.getOwner()->hasTrait<OpTrait::IsCommutative>() && count == 2 &&
                  !llvm::all_equal(found.operands) && !llvm::all_equal(expected.operands);
  for (size_t swap = 0; swap <= commutes; ++swap) {
    for (size_t position = count; position-- > 0;)
      agenda.push_back({{Place{expected.operands[position], pair[kExample].frame},
                         Place{found.operands[position ^ swap], pair[kProgram].frame}},
                        node,
                        position});
    if (link(task, node, ours, theirs, theirs.size() - 1))
      return true;
    agenda.truncate(tasks);
  }
  match.nodes.pop_back();
  places.pop_back();
  return false;
}

bool Matcher::link(const Task &task, size_t node, const Source &ours, Sources theirs,
                   size_t chosen) {
  Edge &edge =
      task.user ? match.nodes[*task.user].operands[task.position] : match.results[task.position];
  edge = {node,
          {task.places[kExample].value, task.places[kProgram].value},
          {ours.dimensions, theirs[chosen].dimensions}};
  size_t before = covered.size();
  bool isInside = match.nodes[node].kind != Node::Kind::Argument;
  for (const Source &source : theirs.take_front(chosen + isInside))
    covered.push_back(source.place.outermostOp());
  if (solve())
    return true;
  covered.truncate(before);
  return false;
}

} // namespace hlokit::patterns
