#include "hlokit/raising/Rewriter.h"

#include "hlokit/rewrite/Functions.h"
#include "hlokit/rewrite/Shardings.h"
#include "mlir/IR/Verifier.h"

#include <thread>

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit::raising {

void Rewriter::forEachFunction(ModuleOp module, Crossing crossing, Facts::Constants constants,
                               function_ref<bool(CompositeOp)> isFinished,
                               function_ref<void(Rewriter &)> raise) {
  Shared shared(module);
  Callees &callees = shared.callees;
  DenseSet<Operation *> candidates, called, mayGo;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      candidates.insert(function);
  // A walk over a large function mostly waits for memory, so this one takes all that is needed.
  struct Contents {
    size_t opCount = 0;
    SmallVector<func::CallOp, 0> calls;
  };
  DenseMap<Operation *, Contents> contents;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk([&, &own = contents[function]](Operation *op) {
      ++own.opCount;
      if (auto call = dyn_cast<func::CallOp>(op))
        own.calls.push_back(call);
      func::FuncOp callee = callees.calleeOf(op);
      if (auto composite = dyn_cast<CompositeOp>(op); composite && isFinished(composite))
        candidates.erase(callee);
      if (!callee || isa<CompositeOp>(op) ||
          (function.isPublic() && onlyWrapsLargeCallee(op, callee)) ||
          !called.insert(callee).second)
        return;
      if (canCross(callee, callees, crossing))
        shared.crossed.insert(callee);
      if (callee.isPrivate() && !callees.summarize(callee).recursive)
        mayGo.insert(callee);
    });

  SymbolTable &symbols = shared.outliner.symbolTable();
  (void)rewriteLiveFunctions(symbols, mayGo, [&](func::FuncOp function) {
    if (!candidates.contains(function))
      return success();
    Rewriter rewriter(function, shared, constants);
    const Contents &own = contents.at(function);
    rewriter.calls.open(own.calls, callees, shared.crossed);
    rewriter.known.reserve(own.opCount + rewriter.calls.opCount());
    rewriter.constraints.takeOut(function.getBody(), rewriter.known);
    raise(rewriter);
    rewriter.constraints.putBack(rewriter.known);
    SmallVector<Operation *> maybeDead;
    rewriter.calls.close(rewriter.known, maybeDead);
    rewriter.eraseDead(std::move(maybeDead));
    return success();
  });
  if (!shared.abandoned.empty())
    (void)rewriteLiveFunctions(symbols, {llvm::from_range, shared.abandoned},
                               [](func::FuncOp) { return success(); });
}

void Rewriter::read(func::FuncOp other, function_ref<void(const Facts &)> look) const {
  Facts facts(shared.folder);
  HeldConstraints held;
  held.takeOut(other.getBody(), facts);
  look(facts);
  held.putBack(facts);
}

SmallVector<Operation *> Rewriter::select(function_ref<bool(Operation *)> isWanted) const {
  SmallVector<Operation *> ops;
  function->getRegion(0).walk([&](Operation *op) {
    if (isWanted(op))
      ops.push_back(op);
  });
  return ops;
}

bool Rewriter::isAnythingSaidOf(Value value) const {
  Operation *op = value.getDefiningOp();
  return constraints.isAnythingSaid() &&
         ((op && isAnnotated(op)) || !constraints.of(value).empty());
}

bool Rewriter::areValid(const Draft &draft, ArrayRef<Operation *> made) {
  // Other threads may be reporting on other modules of this context.
  ScopedDiagnosticHandler silence(function.getContext(),
                                  [own = std::this_thread::get_id()](Diagnostic &) {
                                    return success(std::this_thread::get_id() == own);
                                  });
  auto verifies = [](Operation *op) { return succeeded(verify(op)); };
  return llvm::all_of(made, verifies) && llvm::all_of(draft.decompositions, [&](Operation *each) {
           auto [entry, isNew] = shared.isValid.try_emplace(each);
           return isNew ? entry->second = verifies(each) : entry->second;
         });
}

SmallVector<Operation *> Rewriter::dyingWith(ArrayRef<Value> old) const {
  SetVector<Operation *> dying;
  for (Value value : old)
    dying.insert(value.getDefiningOp());
  // An open call only seems to use its operands.
  auto isGoing = [&](Operation *user) { return dying.contains(user) || callOf(user) == user; };
  for (size_t next = 0; next < dying.size(); ++next)
    for (Value operand : dying[next]->getOperands())
      if (Operation *source = operand.getDefiningOp();
          source && llvm::all_of(source->getUsers(), isGoing))
        dying.insert(source);
  return SmallVector<Operation *>(dying.getArrayRef());
}

StringRef Rewriter::replace(ArrayRef<Value> old, Operation *position, Write write,
                            function_ref<bool(Operation *)> isSpared) {
  Operation *before = position->getPrevNode();
  OpBuilder builder(position);
  Draft draft(shared.outliner, constraints, old);
  SmallVector<Value> values = write(builder, draft);
  bool keepsStatements = true;
  if (constraints.isAnythingSaid()) {
    keepsStatements = draft.restatesAll(dyingWith(old));
    for (auto [each, value] : llvm::zip_equal(old, values))
      if (Operation *op = each.getDefiningOp(); op->getNumResults() == 1)
        value = carryAnnotations(builder, op, value)[0];
      else
        keepsStatements &= !isAnnotated(op);
  }

  SmallVector<Operation *> made;
  for (Operation *op = position->getPrevNode(); op != before; op = op->getPrevNode())
    made.push_back(op);
  bool isBuilt = !draft.isSpoiled && ValueRange(old).getTypes() == ValueRange(values).getTypes() &&
                 areValid(draft, made);
  if (!isBuilt || !keepsStatements) {
    for (Operation *op : made)
      op->erase();
    shared.abandoned.insert_range(draft.decompositions);
    return isBuilt ? "a sharding or a frontend attribute of a value within it would be lost"
                   : "its ops cannot be brought into that form";
  }

  int64_t place = known.positionOf(position);
  for (Operation *op : llvm::reverse(made))
    op->walk([&](Operation *each) { known.add(each, place); });
  for (auto [each, value] : llvm::zip_equal(old, values)) {
    calls.keepCopies(each.getDefiningOp(), made);
    Value(each).replaceUsesWithIf(
        value, [&](OpOperand &use) { return !isSpared || !isSpared(use.getOwner()); });
    constraints.move(each, value);
    made.push_back(each.getDefiningOp());
  }
  eraseDead(std::move(made));
  return {};
}

void Rewriter::eraseDead(SmallVector<Operation *> maybeDead) {
  // Erasing a copy inlines its call, which may leave more ops unused.
  while (!maybeDead.empty()) {
    SmallVector<Operation *> next;
    llvm::erase_if(maybeDead, [&](Operation *op) { return !known.contains(op); });
    eraseIfUnused(maybeDead, [&](Operation *op) {
      if (!isShardingConstraint(op) && !shared.crossed.contains(calleeOf(op)) && hasEffects(op))
        return false;
      op->walk([&](Operation *each) {
        calls.keepCopies(each, next);
        known.erase(each);
        for (Value result : each->getResults())
          constraints.drop(result);
      });
      return true;
    });
    maybeDead = std::move(next);
  }
}

} // namespace hlokit::raising
