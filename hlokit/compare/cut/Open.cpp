#include "hlokit/compare/cut/Open.h"

#include "hlokit/compare/watch/Probes.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/Inline.h"

using namespace mlir;

namespace hlokit {

FailureOr<Case> withCallsOpened(const Case &whole, ArrayRef<Operation *> calls) {
  IRMapping copies;
  OwningOpRef<ModuleOp> module = cast<ModuleOp>(whole.module.get()->clone(copies));
  SymbolTable symbols(*module);
  for (Operation *original : calls) {
    Operation *call = copies.lookup(original);
    func::FuncOp callee = Callees(symbols).calleeOf(call);
    if (!callee || !callee.getBody().hasOneBlock() || callee->isAncestor(call) ||
        callee.getArgumentTypes() != call->getOperandTypes() ||
        callee.getResultTypes() != call->getResultTypes())
      return failure();
    OpBuilder builder(call);
    call->replaceAllUsesWith(copyBody(builder, callee, call->getOperands(), call->getLoc()));
    call->erase();
  }
  keepReachable(*module);
  return Case{std::move(module), whole.inputs, whole.expected};
}

FailureOr<Case> regionOf(const Case &whole, Operation *op, int64_t round,
                         const RunOptions &options) {
  for (Region &region : op->getRegions().drop_front(isa<stablehlo::WhileOp>(op)))
    if (Steps steps = stepsOf(region.front()); !steps.empty())
      if (FailureOr<Case> inside = cutCase(whole, steps, options, round); succeeded(inside))
        return inside;
  return failure();
}

int64_t countRounds(const Case &whole, Operation *loop, const RunOptions &options) {
  int64_t rounds = 0;
  std::ignore = watchRun(whole.entry(), whole.inputs, &loop->getRegion(1).front().front(), {},
                         options, [&](ArrayRef<Tensor>) { return ++rounds > 0; });
  return rounds;
}

FailureOr<Case> loopFrom(const Case &whole, Operation *loop, int64_t round,
                         const RunOptions &options) {
  // The state gets arguments of its own, also where the loop starts from constants.
  Cutout cutout(loop);
  auto function = cutout.module->lookupSymbol<func::FuncOp>("main");
  Operation *copy = function.front().back().getPrevNode();
  Block &body = loop->getRegion(1).front();
  for (auto [use, state] : llvm::zip(copy->getOpOperands(), body.getArguments())) {
    std::ignore = function.insertArgument(function.getNumArguments(), use.get().getType(), {},
                                          UnknownLoc::get(loop->getContext()));
    use.set(function.getArguments().back());
    cutout.sources.push_back(state);
  }
  for (unsigned index : llvm::reverse(llvm::seq(function.getNumArguments()))) {
    if (function.getArgument(index).use_empty()) {
      std::ignore = function.eraseArgument(index);
      cutout.sources.erase(cutout.sources.begin() + index);
    }
  }
  return completeFrom(whole, std::move(cutout), &body.front(), round, options);
}

} // namespace hlokit
