#include "hlokit/raising/Rewriter.h"

#include "hlokit/rewrite/Inline.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

constexpr int maxHelperOps = 100;

/// Has no region that could hold a call or a match.
bool isSimple(Operation *op) {
  return op->getNumRegions() == 0 || isReduction(kindOf(op)) || isOverwrite(op);
}

/// Takes the function's ops, and those of the functions it calls, from `budget`. One with two
/// contractions is a layer rather than a helper.
bool fitsBudget(func::FuncOp function, Callees &callees, int &budget) {
  if (!function.isPrivate() || !function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().back()))
    return false;
  // The uses of such a result could not be told from the operand's when the call is put back.
  if (llvm::any_of(function.front().back().getOperands(), llvm::IsaPred<BlockArgument>))
    return false;
  return llvm::all_of(function.front(), [&](Operation &op) {
    budget -= isa<stablehlo::DotGeneralOp>(op) ? maxHelperOps / 2 : 1;
    if (budget < 0)
      return false;
    if (isa<func::CallOp>(op))
      return calleeName(&op) && fitsBudget(callees.calleeOf(&op), callees, budget);
    return isSimple(&op) && !callees.hasEffects(&op);
  });
}

} // namespace

bool isHelper(func::FuncOp function, Callees &callees) {
  int budget = maxHelperOps;
  return llvm::any_of(
             function.getResultTypes(),
             [](Type type) { return stablehlo::isTensorOf(type, stablehlo::Elements::Float); }) &&
         fitsBudget(function, callees, budget);
}

Rewriter::Rewriter(func::FuncOp function, Callees &callees, const DenseSet<Operation *> &helpers)
    : function(function), callees(callees) {
  SmallVector<func::CallOp> toOpen;
  function.walk([&](func::CallOp call) {
    if (helpers.contains(callees.calleeOf(call)))
      toOpen.push_back(call);
  });
  for (func::CallOp call : toOpen) {
    OpenCall &open = calls.emplace_back(OpenCall{call, {}, {}});
    OpBuilder builder(call);
    open.results = copyBody(builder, call, call.getOperands(), open);
    call.replaceAllUsesWith(open.results);
  }
  function.getBody().walk([&](Operation *op) { order.try_emplace(op, order.size()); });
}

SmallVector<Value> Rewriter::copyBody(OpBuilder &builder, func::CallOp call, ValueRange operands,
                                      OpenCall &open) {
  Block &body = callees.calleeOf(call).front();
  IRMapping copies;
  copies.map(body.getArguments(), operands);
  auto copiesOf = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return copies.lookup(value); });
  };
  for (Operation &op : body.without_terminator()) {
    if (auto nested = dyn_cast<func::CallOp>(op)) {
      copies.map(op.getResults(), copyBody(builder, nested, copiesOf(op.getOperands()), open));
      continue;
    }
    Operation *copy = open.copies.emplace_back(builder.clone(op, copies));
    copy->setLoc(inlinedLocation(op.getLoc(), open.call.getLoc()));
    callOfCopy[copy] = &open;
  }
  return copiesOf(body.back().getOperands());
}

Rewriter::~Rewriter() {
  for (OpenCall &open : llvm::reverse(calls)) {
    if (open.isInlined)
      continue;
    auto isOutside = [&](Operation *user) { return callOfCopy.lookup(user) != &open; };
    bool isReadWithin = llvm::any_of(open.copies, [&](Operation *copy) {
      return llvm::any_of(copy->getResults(), [&](Value value) {
        return !llvm::is_contained(open.results, value) &&
               llvm::any_of(value.getUsers(), isOutside);
      });
    });
    SmallVector<Operation *> maybeDead;
    if (isReadWithin) {
      keepCopies(open, maybeDead);
    } else {
      for (auto [result, copy] : llvm::zip(open.call.getResults(), open.results))
        copy.replaceUsesWithIf(result, [&](OpOperand &use) { return isOutside(use.getOwner()); });
      for (Operation *copy : llvm::reverse(open.copies)) {
        callOfCopy.erase(copy);
        order.erase(copy);
        copy->erase();
      }
    }
    eraseDead(std::move(maybeDead));
  }
}

void Rewriter::forEachAnchor(function_ref<bool(Operation *)> isAnchor,
                             function_ref<bool(Operation *, bool)> raise) {
  SmallVector<Operation *> anchors;
  function.getBody().walk([&](Operation *op) {
    if (isAnchor(op))
      anchors.push_back(op);
  });
  // A new op may have the address of an anchor that is gone.
  for (Operation *op : anchors)
    for (bool isRetry = false; order.contains(op) && isAnchor(op) && raise(op, isRetry);)
      isRetry = true;
}

void Rewriter::replace(Value old, Value replacement) {
  Operation *op = old.getDefiningOp();
  SmallVector<Operation *> maybeDead = {op};
  int64_t position = order.lookup(op);
  for (Operation *made = op->getPrevNode(); made && order.try_emplace(made, position).second;
       made = made->getPrevNode())
    maybeDead.push_back(made);
  old.replaceAllUsesWith(replacement);
  eraseDead(std::move(maybeDead));
}

void Rewriter::keepCopies(OpenCall &open, SmallVectorImpl<Operation *> &maybeDead) {
  open.isInlined = true;
  for (Operation *copy : open.copies)
    callOfCopy.erase(copy);
  llvm::append_range(maybeDead, open.copies);
  erase(open.call, maybeDead);
}

void Rewriter::erase(Operation *op, SmallVectorImpl<Operation *> &maybeDead) {
  for (Value operand : op->getOperands())
    maybeDead.push_back(operand.getDefiningOp());
  op->walk([&](Operation *each) { order.erase(each); });
  op->erase();
}

void Rewriter::eraseDead(SmallVector<Operation *> maybeDead) {
  while (!maybeDead.empty()) {
    Operation *op = maybeDead.pop_back_val();
    if (!op || !order.contains(op) || !op->use_empty() || isa<func::CallOp>(op) || !isSimple(op) ||
        callees.hasEffects(op))
      continue;
    if (OpenCall *open = callOfCopy.lookup(op))
      keepCopies(*open, maybeDead);
    erase(op, maybeDead);
  }
}

} // namespace hlokit::raising
