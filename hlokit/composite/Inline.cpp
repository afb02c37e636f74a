// The two ways to undo composites: as calls, and as the ops of their decompositions.

#include "hlokit/rewrite/Inline.h"
#include "hlokit/composite/Passes.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/rewrite/Functions.h"
#include "hlokit/rewrite/Shardings.h"

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {

#define GEN_PASS_DEF_INLINECOMPOSITESPASS
#define GEN_PASS_DEF_STABLEHLOLEGALIZECOMPOSITETOCALLPASS
#include "hlokit/composite/Passes.h.inc"

namespace {

constexpr int64_t maxDepth = 1000;
/// A few lines of nested composites can stand for more ops than any memory holds.
constexpr int64_t maxInlinedOps = 20'000'000;

struct LegalizeCompositeToCall
    : impl::StablehloLegalizeCompositeToCallPassBase<LegalizeCompositeToCall> {
  using StablehloLegalizeCompositeToCallPassBase::StablehloLegalizeCompositeToCallPassBase;

  void runOnOperation() override {
    getOperation()->walk([&](CompositeOp op) {
      if (llvm::is_contained(exceptListOption, op.getName()))
        return;
      OpBuilder builder(op);
      auto call = func::CallOp::create(builder, op.getLoc(), op.getDecompositionAttr(),
                                       op.getResultTypes(), op.getOperands());
      call->setDiscardableAttrs(op->getDiscardableAttrDictionary());
      // Shardy goes into a call.
      call->removeDiscardableAttr(kSdyShardingRule);
      op->replaceAllUsesWith(call);
      op.erase();
    });
  }
};

class InlineComposites : public impl::InlineCompositesPassBase<InlineComposites> {
public:
  using InlineCompositesPassBase::InlineCompositesPassBase;

  void runOnOperation() override {
    getOperation().walk([&](ModuleOp module) {
      if (failed(inlineIn(module)))
        signalPassFailure();
    });
  }

private:
  /// The composites to inline that are `root` or within it.
  SmallVector<CompositeOp> selected(Operation *root) {
    SmallVector<CompositeOp> found;
    root->walk<WalkOrder::PreOrder>([&](CompositeOp op) {
      // Without a result, there is no value to say its sharding of.
      if ((op.getNumResults() == 0 && isAnnotated(op)) ||
          llvm::is_contained(except, op.getName()) ||
          (!only.empty() && !llvm::is_contained(only, op.getName())))
        return WalkResult::advance();
      found.push_back(op);
      return WalkResult::skip();
    });
    return found;
  }

  LogicalResult inlineIn(ModuleOp module) {
    SymbolTable symbols(module);
    Callees callees(symbols);

    DenseSet<Operation *> mayGo;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      for (CompositeOp op : selected(function)) {
        if (failed(checkInlinable(op, callees)))
          return failure();
        if (func::FuncOp decomposition = callees.calleeOf(op); decomposition.isPrivate())
          mayGo.insert(decomposition);
      }

    // Work goes from the outside in, and only on the functions that stay: each op is copied once.
    double inlinedOps = 0;
    return rewriteLiveFunctions(symbols, mayGo, [&](func::FuncOp function) -> LogicalResult {
      SmallVector<CompositeOp> sites = selected(function);
      for (CompositeOp op : sites) {
        inlinedOps += callees.summarize(callees.calleeOf(op)).inlinedOps;
        if (inlinedOps > maxInlinedOps)
          return emitError(op.getLoc(), "inlining '")
                 << op.getName() << "' would pass the limit of " << maxInlinedOps << " ops";
      }
      for (CompositeOp op : sites)
        expand(op, callees);
      return success();
    });
  }

  static LogicalResult checkInlinable(CompositeOp op, Callees &callees) {
    auto error = [&] { return emitError(op.getLoc(), "cannot inline '") << op.getName() << "': "; };
    func::FuncOp decomposition = callees.calleeOf(op);
    if (!decomposition || !decomposition.getBody().hasOneBlock())
      return error() << op.getDecompositionAttr() << " is not a function of one block";
    Callees::Summary summary = callees.summarize(decomposition);
    if (summary.recursive)
      return error() << "@" << summary.recursive.getName() << " reaches itself";
    if (summary.depth > maxDepth)
      return error() << "calls and composites nest deeper than the limit of " << maxDepth;
    return success();
  }

  void expand(CompositeOp outermost, Callees &callees) {
    Location site = outermost.getLoc();
    SmallVector<CompositeOp> pending = {outermost};
    while (!pending.empty()) {
      CompositeOp op = pending.pop_back_val();
      OpBuilder builder(op);
      SmallVector<Value> results =
          copyBody(builder, callees.calleeOf(op), op.getOperands(), site,
                   [&](Operation *copy) { pending.append(selected(copy)); });
      op.replaceAllUsesWith(carryAnnotations(builder, op, results));
      op.erase();
    }
  }
};

} // namespace
} // namespace hlokit
