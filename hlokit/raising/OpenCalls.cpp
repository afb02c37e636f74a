#include "hlokit/raising/OpenCalls.h"

#include "hlokit/ir/Annotations.h"
#include "hlokit/raising/Constraints.h"
#include "hlokit/rewrite/Inline.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

constexpr int maxHelperOps = 100, maxIntegerHelperOps = 24, maxCrossedOps = 5000, maxCallDepth = 16;

bool hasAnnotatedPort(func::FuncOp function) {
  auto isSaid = [](Attribute port) {
    return llvm::any_of(kAnnotations,
                        [&](StringRef name) { return cast<DictionaryAttr>(port).contains(name); });
  };
  return llvm::any_of(std::array{function.getArgAttrsAttr(), function.getResAttrsAttr()},
                      [&](ArrayAttr ports) { return ports && llvm::any_of(ports, isSaid); });
}

/// Takes the function's ops, and those of the functions it calls, from `budget`. One with two
/// contractions, or with a region that could hold a match, is a layer rather than a helper.
bool fitsBudget(func::FuncOp function, Callees &callees, Crossing crossing, int &budget) {
  bool isHelper = crossing == Crossing::Helpers;
  if (!function || (isHelper && !function.isPrivate()) || !function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().back()) || hasAnnotatedPort(function))
    return false;
  bool mayHaveEffects = callees.summarize(function).hasEffects;
  auto isPure = [&](Operation *op) { return !mayHaveEffects || !callees.hasEffects(op); };
  auto fits = [&](Operation *op) {
    if (isShardingConstraint(op) && !op->use_empty())
      return true;
    budget -= isHelper && isa<stablehlo::DotGeneralOp>(op) ? maxHelperOps / 2 : 1;
    if (budget < 0)
      return false;
    if (isa<func::CallOp>(op))
      return !isAnnotated(op) && op->getNumResults() != 0 &&
             fitsBudget(callees.calleeOf(op), callees, crossing, budget);
    if (op->getNumRegions() == 0 || isReduction(kindOf(op)) || isOverwrite(op) ||
        isa<stablehlo::SortOp>(op))
      return isPure(op);
    op->walk([&](Operation *) { --budget; });
    return !isHelper && isPure(op);
  };
  return llvm::all_of(llvm::make_pointer_range(function.front().without_terminator()), fits);
}

} // namespace

bool onlyWrapsLargeCallee(Operation *call, func::FuncOp callee) {
  Block *block = call->getBlock();
  return isa<func::FuncOp>(block->getParentOp()) && llvm::hasNItems(*block, 2) &&
         llvm::equal(call->getOperands(), block->getArguments()) && !callee.isExternal() &&
         llvm::hasNItemsOrMore(callee.front(), maxHelperOps + 2);
}

bool canCross(func::FuncOp function, Callees &callees, Crossing crossing) {
  auto isFloat = [](Type type) { return stablehlo::isTensorOf(type, stablehlo::Elements::Float); };
  if (function.getNumResults() == 0)
    return false;
  Callees::Summary summary = callees.summarize(function);
  int budget = crossing != Crossing::Helpers                      ? maxCrossedOps
               : llvm::any_of(function.getResultTypes(), isFloat) ? maxHelperOps
                                                                  : maxIntegerHelperOps;
  return !summary.recursive && summary.depth <= maxCallDepth &&
         fitsBudget(function, callees, crossing, budget);
}

SmallVector<Value> copyCallee(func::CallOp call, Callees &callees,
                              SmallVectorImpl<Operation *> &copies) {
  OpBuilder builder(call);
  SmallVector<Operation *> own;
  SmallVector<Value> results = copyBody(builder, callees.calleeOf(call), call.getOperands(),
                                        call.getLoc(), [&](Operation *op) { own.push_back(op); });
  for (Operation *op : own) {
    auto nested = dyn_cast<func::CallOp>(op);
    if (!nested) {
      copies.push_back(op);
      continue;
    }
    for (auto [old, value] : llvm::zip(op->getResults(), copyCallee(nested, callees, copies))) {
      llvm::replace(results, Value(old), value);
      old.replaceAllUsesWith(value);
    }
    op->erase();
  }
  return results;
}

void OpenCalls::open(ArrayRef<func::CallOp> candidates, Callees &callees,
                     const DenseSet<Operation *> &crossed) {
  for (func::CallOp op : candidates) {
    func::FuncOp callee = callees.calleeOf(op);
    if (!op->use_empty() && !isAnnotated(op) && crossed.contains(callee) &&
        !onlyWrapsLargeCallee(op, callee))
      calls.push_back({op});
  }
  for (Call &call : calls) {
    call.results = copyCallee(call.op, callees, call.copies);
    owners[call.op] = &call;
    for (Operation *copy : call.copies)
      owners[copy] = &call;
    for (auto [number, value] : llvm::enumerate(call.results)) {
      OperandRange operands = call.op.getOperands();
      if (auto same = llvm::find(operands, value); same != operands.end())
        call.passedThrough.emplace_back(number, same - operands.begin()), value = nullptr;
      else
        call.op.getResult(number).replaceAllUsesWith(value);
    }
  }
}

Operation *OpenCalls::callOf(Operation *op) const {
  Call *call = owners.lookup(op);
  return call ? call->op.getOperation() : nullptr;
}

void OpenCalls::keepCopies(Operation *op, SmallVectorImpl<Operation *> &maybeDead) {
  Call *call = owners.lookup(op);
  if (!call)
    return;
  call->isOpen = false;
  for (auto [result, operand] : call->passedThrough)
    call->op.getResult(result).replaceAllUsesWith(call->op.getOperand(operand));
  call->copies.push_back(call->op);
  for (Operation *each : call->copies)
    owners.erase(each);
  maybeDead.append(call->copies);
}

void OpenCalls::close(Facts &facts, SmallVectorImpl<Operation *> &maybeDead) {
  for (Call &call : llvm::reverse(calls)) {
    if (!call.isOpen)
      continue;
    auto isOutside = [&](Operation *user) {
      return owners.lookup(call.op->getBlock()->findAncestorOpInBlock(*user)) != &call;
    };
    bool isReadWithin = llvm::any_of(call.copies, [&](Operation *copy) {
      return llvm::any_of(copy->getResults(), [&](Value value) {
        return !llvm::is_contained(call.results, value) &&
               llvm::any_of(value.getUsers(), isOutside);
      });
    });
    if (isReadWithin) {
      keepCopies(call.op, maybeDead);
      continue;
    }
    for (auto [result, copy] : llvm::zip(call.op.getResults(), call.results))
      if (copy)
        copy.replaceUsesWithIf(result, [&](OpOperand &use) { return isOutside(use.getOwner()); });
    for (Operation *copy : llvm::reverse(call.copies)) {
      owners.erase(copy);
      copy->walk([&](Operation *each) { facts.erase(each); });
      copy->erase();
    }
    owners.erase(call.op);
  }
  calls.clear();
}

} // namespace hlokit::raising
