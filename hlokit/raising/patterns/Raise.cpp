#include "hlokit/ir/Callees.h"
#include "hlokit/raising/Patterns.h"
#include "hlokit/raising/patterns/Matcher.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace hlokit {
namespace {

using namespace patterns;

/// The ops of an occurrence in an order that runs, and the values that they take from outside.
struct Slice {
  explicit Slice(const Occurrence &found) : found(found) {
    for (Value result : found.results)
      add(result);
  }

  void add(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || !found.ops.contains(op) || llvm::is_contained(found.operands, value))
      return inputs.push_back(value);
    if (!seen.insert(op).second)
      return;
    forEachInput(op, [&](Value input) { add(input); });
    ops.push_back(op);
  }

  const Occurrence &found;
  SmallPtrSet<Operation *, 16> seen;
  SmallVector<Operation *> ops;
  SmallVector<Value> inputs;
};

/// The op before which the composite has all its inputs and precedes all its users, or null.
Operation *positionFor(const Occurrence &found, const Slice &slice) {
  Operation *position = found.results.front().getDefiningOp();
  if (found.results.size() == 1)
    return position;
  Block *block = position->getBlock();
  for (Value result : found.results)
    if (result.getDefiningOp()->isBeforeInBlock(position))
      position = result.getDefiningOp();
  for (Value input : slice.inputs)
    if (Operation *op = input.getDefiningOp();
        op && op->getBlock() == block && !op->isBeforeInBlock(position))
      position = op->getNextNode();
  for (Value result : found.results)
    for (Operation *user : result.getUsers())
      if (!found.ops.contains(user) &&
          block->findAncestorOpInBlock(*user)->isBeforeInBlock(position))
        return nullptr;
  return position;
}

class PatternRaiser {
public:
  PatternRaiser(const UserPattern &pattern, Outliner &outliner, bool explain)
      : info(pattern.info), outliner(outliner), explain(explain), callees(outliner.symbolTable()),
        exampleSymbols(**pattern.file), examples(exampleSymbols), program(outliner.symbolTable()),
        matcher(pattern.example, examples, program) {}

  void raiseIn(func::FuncOp function) {
    replaced.clear();
    SmallVector<Operation *> ops;
    function.getBody().walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops)
      for (Value root : op->getResults())
        if (!root.use_empty() && !replaced.contains(op))
          raiseAt(root);
    llvm::erase_if(ops, [&](Operation *op) { return !replaced.contains(op); });
    eraseUnused(ops);
  }

private:
  void raiseAt(Value root) {
    std::optional<Occurrence> found = matcher.find(root);
    Objection objection = found ? replace(*found) : matcher.nearMiss();
    if (explain && !objection.empty())
      emitRemark(root.getLoc(), "not raised to ") << info.name << ": " << objection;
    else if (explain && found)
      emitRemark(root.getLoc(), "raised ") << info.name;
  }

  Objection replace(const Occurrence &found) {
    Slice slice(found);
    if (llvm::any_of(slice.ops, [&](Operation *op) { return callees.hasEffects(op); }))
      return "it runs through a function that has side effects";
    Operation *position = positionFor(found, slice);
    if (!position)
      return "one of its results is needed before its operands are ready";
    OpBuilder builder(position);
    auto composite = outliner.outline(builder, found.results.front().getLoc(), info, found.operands,
                                      slice.ops, found.results);
    for (auto [result, raised] : llvm::zip(found.results, composite.getResults()))
      Value(result).replaceUsesWithIf(
          raised, [&](OpOperand &use) { return !found.ops.contains(use.getOwner()); });
    replaced.insert_range(slice.ops);
    return {};
  }

  const CompositeInfo &info;
  Outliner &outliner;
  bool explain;
  Callees callees;
  SymbolTable exampleSymbols;
  Graph examples, program;
  Matcher matcher;
  DenseSet<Operation *> replaced;
};

} // namespace

void raisePattern(const UserPattern &pattern, ModuleOp module,
                  function_ref<bool(stablehlo::CompositeOp)> isFinished, bool explain) {
  llvm::StringSet<> finished;
  module.walk([&](stablehlo::CompositeOp op) {
    if (op.getName() == pattern.info.name || isFinished(op))
      finished.insert(op.getDecomposition());
  });
  Outliner outliner(module);
  PatternRaiser raiser(pattern, outliner, explain);
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (!finished.contains(function.getName()))
      raiser.raiseIn(function);
}

} // namespace hlokit
