#include "hlokit/raising/Patterns.h"
#include "hlokit/raising/patterns/Matcher.h"
#include "hlokit/raising/patterns/Steps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

/// The ops of an occurrence in an order that runs, and the values that they take from outside.
struct OrderedOps {
  explicit OrderedOps(const Occurrence &found) : found(found) {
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
Operation *positionFor(const Occurrence &found, const OrderedOps &slice) {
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

Objection replaceOccurrence(Rewriter &rewriter, CompositeInfo info, const Occurrence &found) {
  OrderedOps slice(found);
  if (llvm::any_of(slice.ops, [&](Operation *op) { return rewriter.hasEffects(op); }))
    return "it holds an op that has side effects";
  Operation *position = positionFor(found, slice);
  if (!position)
    return "one of its results is needed before its operands are ready";
  for (NamedAttribute captured : found.attributes)
    info.attributes.set(captured.getName(), captured.getValue());

  auto write = [&](OpBuilder &builder, Draft &draft) {
    auto copy = [&](OpBuilder &inside, ValueRange arguments) {
      IRMapping copies;
      copies.map(found.operands, arguments);
      for (Operation *op : slice.ops)
        for (auto [old, value] :
             llvm::zip(op->getResults(), inside.clone(*op, copies)->getResults()))
          copies.map(Value(old), draft.restateOfCopy(inside, old, value));
      return llvm::map_to_vector(found.results,
                                 [&](Value result) { return copies.lookupOrDefault(result); });
    };
    return SmallVector<Value>(
        draft.composite(builder, found.results.front().getLoc(), info, found.operands, copy)
            .getResults());
  };
  return rewriter
      .replace(found.results, position, write,
               [&](Operation *op) { return found.ops.contains(op); })
      .str();
}

} // namespace

void raisePattern(const CompositeInfo &info, func::FuncOp example, ModuleOp module,
                  const RaiseOptions &options) {
  auto isFinished = [&](stablehlo::CompositeOp op) {
    return op.getName() == info.name || options.isRaised(op);
  };
  Facts::Constants constants = llvm::any_of(example.getArguments(), capturedName)
                                   ? Facts::Constants::Found
                                   : Facts::Constants::Ignored;
  auto raiseAll = [&](Rewriter &rewriter) {
    PatternMatcher matcher(example, rewriter);
    const Facts &facts = rewriter.facts();
    DenseSet<Operation *> replaced;
    auto raiseAt = [&](Value root) {
      Location location = root.getLoc();
      std::optional<Occurrence> found = matcher.find(root);
      Objection objection = found ? replaceOccurrence(rewriter, info, *found) : matcher.nearMiss();
      bool isRaised = found && objection.empty();
      if (isRaised)
        replaced.insert_range(found->ops);
      if (options.explain && isRaised)
        emitRemark(location, "raised ") << info.name;
      else if (options.explain && !objection.empty())
        emitRemark(location, "not raised to ") << info.name << ": " << objection;
      return isRaised;
    };
    auto mayBeLast = [&](Operation *op) {
      return llvm::any_of(op->getResults(), [&](Value root) { return matcher.mayEndAt(root); });
    };
    for (Operation *op : rewriter.select(mayBeLast))
      if (facts.contains(op) && !replaced.contains(op))
        (void)llvm::any_of(op->getResults(),
                           [&](Value root) { return !root.use_empty() && raiseAt(root); });
  };
  Rewriter::forEachFunction(module, Crossing::Functions, constants, isFinished, raiseAll);
}

} // namespace hlokit::raising
