#include "hlokit/composite/BlockOrder.h"
#include "hlokit/composite/Marker.h"
#include "hlokit/composite/Passes.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/rewrite/Shardings.h"

#include <map>

using namespace mlir;
using stablehlo::CompositeOp;

namespace hlokit {

#define GEN_PASS_DEF_BUILDCOMPOSITESPASS
#include "hlokit/composite/Passes.h.inc"

namespace {

/// A boundary with the positions of its markers in the block.
struct Span {
  const Boundary *boundary;
  int64_t first, last;
  /// Values from before this position are outside.
  int64_t firstInput;
};

SmallVector<Value> markedValues(ArrayRef<Operation *> markers) {
  return llvm::map_to_vector(markers, [](Operation *op) -> Value { return op->getResult(0); });
}

void dissolve(Operation *marker, Value replacement) {
  marker->getResult(0).replaceAllUsesWith(replacement);
  marker->erase();
}

LogicalResult overlapError(const Boundary &outer, StringRef inner, Location location) {
  return outer.error(location) << "holds an output of boundary '" << inner
                               << "' but not the whole of it";
}

/// Builds the composites of one block, whose nested blocks hold no markers.
class BlockBuilder {
public:
  BlockBuilder(Block &block, Outliner &outliner, Callees &callees, bool strict)
      : block(block), outliner(outliner), order(block, callees), strict(strict) {}

  /// `boundaries` are in the order of their first markers.
  LogicalResult run(ArrayRef<const Boundary *> boundaries) {
    // A dead op that reads an inside value must not count as a use of it.
    eraseIfUnused(llvm::to_vector(llvm::make_pointer_range(block)), [&](Operation *op) {
      return op->getBlock() == &block && !isMarker(op) && !isGuard(op) && !order.hasEffects(op);
    });
    for (Operation &op : block)
      if (isGuard(&op))
        guards[order.position(&op)] = &op;

    // A boundary waits for those that start within it, so inner ones come first.
    SmallVector<Span> waiting;
    for (const Boundary *boundary : boundaries)
      for (Operation *output : boundary->outputs)
        ownerOfOutput[output] = boundary;
    for (const Boundary *boundary : boundaries) {
      Span span = spanOf(*boundary);
      while (!waiting.empty() && waiting.back().last < span.first)
        if (failed(build(waiting.pop_back_val())))
          return failure();
      waiting.push_back(span);
    }
    while (!waiting.empty())
      if (failed(build(waiting.pop_back_val())))
        return failure();

    SmallVector<Operation *> ops(llvm::make_pointer_range(block));
    if (failed(sort(ops)))
      return failure();
    for (Operation *op : ops)
      op->moveBefore(&block, block.end());
    return success(!hasStrictError);
  }

private:
  Span spanOf(const Boundary &boundary) const {
    Span span{&boundary, INT64_MAX, 0, 0};
    for (Operation *marker : boundary.inputs)
      span.firstInput = span.first = std::min(span.first, order.position(marker));
    for (Operation *marker : llvm::concat<Operation *const>(boundary.inputs, boundary.outputs)) {
      span.first = std::min(span.first, order.position(marker));
      span.last = std::max(span.last, order.position(marker));
    }
    return span;
  }

  InFlightDiagnostic warn(const Boundary &boundary, Location location) {
    hasStrictError |= strict;
    if (strict)
      return boundary.error(location);
    return emitWarning(location, "boundary '") << boundary.info.name << "' ";
  }

  LogicalResult sort(SmallVectorImpl<Operation *> &ops) const {
    SmallVector<Operation *> cycle = order.sort(ops);
    if (cycle.empty())
      return success();
    // The program had no cycle, so this one passes through a composite that was built here.
    auto culprits = llvm::make_filter_range(cycle, [&](auto *op) { return built.contains(op); });
    Operation *first = culprits.empty() ? cycle.front() : *culprits.begin();
    InFlightDiagnostic error = emitError(first->getLoc());
    for (Operation *op : culprits)
      error << (op == first ? "boundary '" : "or '") << cast<CompositeOp>(op).getName() << "' ";
    error << "has an input that needs one of its own outputs";
    if (llvm::count_if(cycle, [&](auto *op) { return order.hasEffects(op); }) > 1)
      error << ", or one of its side effects";
    return error;
  }

  /// The ops that the outputs need, in no order, and the values that those read.
  LogicalResult findBody(const Span &span, SmallVectorImpl<Operation *> &body,
                         DenseSet<Value> &needed) {
    const Boundary &boundary = *span.boundary;
    body.assign(boundary.outputs);
    // An inner boundary is inside even if nothing uses it.
    while (!unused.empty() && unused.back().second.first > span.first &&
           unused.back().second.last < span.last)
      body.push_back(unused.pop_back_val().first);

    DenseSet<Operation *> seen(body.begin(), body.end());
    if (failed(addSources(span, body, 0, seen, needed)))
      return failure();
    // A guard stays outside unless it checks a value that only the body has.
    for (auto next = guards.lower_bound(span.first);
         next != guards.end() && next->first < span.last;) {
      if (!readsAnyOf(span, next->second, seen)) {
        ++next;
        continue;
      }
      body.push_back(next->second);
      next = guards.erase(next);
      if (failed(addSources(span, body, body.size() - 1, seen, needed)))
        return failure();
    }
    return success();
  }

  /// The op that gives `value`, unless the value comes from outside the boundary.
  Operation *sourceWithin(const Span &span, Value value) const {
    Operation *source = value.getDefiningOp();
    if (!source || source->getBlock() != &block || isConstant(source) ||
        order.position(source) < span.firstInput)
      return nullptr;
    // The input markers that are left are ours, or those of a boundary around or beside us.
    return isMarker(source) && !ownerOfOutput.contains(source) ? nullptr : source;
  }

  bool readsAnyOf(const Span &span, Operation *op, const DenseSet<Operation *> &ops) const {
    SetVector<Operation *> reached;
    reached.insert(op);
    for (size_t next = 0; next < reached.size(); ++next) {
      if (ops.contains(reached[next]))
        return true;
      forEachInput(reached[next], [&](Value input) {
        if (Operation *source = sourceWithin(span, input))
          reached.insert(source);
      });
    }
    return false;
  }

  /// Adds to `body` what its ops from `next` on need.
  LogicalResult addSources(const Span &span, SmallVectorImpl<Operation *> &body, size_t next,
                           DenseSet<Operation *> &seen, DenseSet<Value> &needed) {
    const Boundary &boundary = *span.boundary;
    for (; next < body.size(); ++next) {
      Operation *op = body[next];
      if (const Boundary *owner = ownerOfOutput.lookup(op); owner && owner != &boundary)
        return overlapError(boundary, owner->info.name, op->getLoc());
      forEachInput(op, [&](Value input) {
        Operation *source = sourceWithin(span, input);
        if (!source)
          return;
        if (built.contains(source))
          needed.insert(input);
        if (seen.insert(source).second)
          body.push_back(source);
      });
    }
    return success();
  }

  LogicalResult build(const Span &span) {
    const Boundary &boundary = *span.boundary;
    Location location = boundary.anyMarker()->getLoc();
    if (boundary.outputs.empty()) {
      warn(boundary, location) << "has no output, so it makes no composite";
      for (Operation *marker : boundary.inputs)
        dissolve(marker, marker->getOperand(0));
      return success();
    }
    if (boundary.hasGap)
      warn(boundary, location) << "leaves out a position, so the later ones close up";

    SmallVector<Operation *> body;
    DenseSet<Value> needed;
    if (failed(findBody(span, body, needed)) || failed(sort(body)))
      return failure();

    // Within the body an output marker is just its operand; outside, it is a result.
    DenseSet<Operation *> inside(body.begin(), body.end());
    SmallVector<Value> results;
    for (Operation *marker : boundary.outputs)
      marker->getResult(0).replaceUsesWithIf(marker->getOperand(0),
                                             [&](OpOperand &use) { return isWithin(use, inside); });
    for (Operation *marker : boundary.outputs)
      results.push_back(marker->getOperand(0));
    llvm::erase_if(body, isMarker);

    OpBuilder builder(boundary.outputs.front());
    CompositeOp composite = outliner.outline(builder, location, boundary.info,
                                             markedValues(boundary.inputs), body, results);
    if (failed(order.place(composite, order.position(boundary.outputs.front()), body)))
      return boundary.error(location) << "has side effects both before and after one outside it";

    for (auto [marker, result] : llvm::zip(boundary.outputs, composite.getResults())) {
      ownerOfOutput.erase(marker);
      marker->getResult(0).replaceAllUsesWith(result);
    }
    body.append(boundary.outputs);
    if (failed(eraseBody(boundary, body, needed)))
      return failure();
    for (Operation *marker : boundary.inputs)
      dissolve(marker, marker->getOperand(0));

    built.insert(composite);
    if (composite->use_empty())
      unused.push_back({composite, span});
    return success();
  }

  bool isWithin(OpOperand &use, const DenseSet<Operation *> &ops) const {
    return ops.contains(block.findAncestorOpInBlock(*use.getOwner()));
  }

  /// What is also used outside stays, and so is computed twice.
  LogicalResult eraseBody(const Boundary &boundary, ArrayRef<Operation *> body,
                          const DenseSet<Value> &needed) {
    auto inner = llvm::filter_to_vector(body, [&](Operation *op) { return built.erase(op); });
    SmallVector<Operation *> kept = eraseUnused(body);
    if (kept.empty())
      return success();
    DenseSet<Operation *> wasBuilt(inner.begin(), inner.end());
    for (Operation *op : kept) {
      if (wasBuilt.contains(op)) {
        built.insert(op);
        for (Value result : op->getResults())
          if (!result.use_empty() && !needed.contains(result))
            return overlapError(boundary, cast<CompositeOp>(op).getName(), op->getLoc());
      }
      if (order.hasEffects(op))
        return boundary.error(op->getLoc())
               << "has a value that is used outside it but is not marked as an output; computing "
                  "it again would repeat the side effect of this op";
    }
    warn(boundary, kept.front()->getLoc())
        << "has a value that is used outside it but is not marked as an output, so it is computed "
           "again there";
    return success();
  }

  Block &block;
  Outliner &outliner;
  BlockOrder order;
  bool strict;
  bool hasStrictError = false;
  DenseMap<Operation *, const Boundary *> ownerOfOutput;
  /// By position, those that no composite has taken.
  std::map<int64_t, Operation *> guards;
  /// The composites made here that are still in the block, and those of them that nothing uses.
  DenseSet<Operation *> built;
  SmallVector<std::pair<Operation *, Span>> unused;
};

/// A marker will be gone, so what it says of its value goes to an op outside the boundary.
void moveAnnotationsOutside(const Boundary &boundary) {
  for (Operation *marker : boundary.inputs) {
    OpBuilder builder(marker);
    marker->setOperand(0, carryAnnotations(builder, marker, marker->getOperand(0))[0]);
  }
  for (Operation *marker : llvm::make_filter_range(boundary.outputs, isAnnotated)) {
    OpBuilder builder(marker->getBlock(), std::next(marker->getIterator()));
    auto uses = llvm::to_vector(llvm::make_pointer_range(marker->getUses()));
    // The marker would otherwise count as saying it already.
    OwningOpRef<Operation *> speaker = marker->clone();
    marker->setDiscardableAttrs(builder.getDictionaryAttr({}));
    Value outside = carryAnnotations(builder, *speaker, marker->getResult(0))[0];
    for (OpOperand *use : uses)
      use->set(outside);
  }
}

LogicalResult buildComposites(ModuleOp module, bool strict) {
  FailureOr<std::vector<Boundary>> boundaries = findBoundaries(module);
  if (failed(boundaries))
    return failure();
  DenseMap<Block *, SmallVector<const Boundary *>> byBlock;
  for (const Boundary &boundary : *boundaries) {
    moveAnnotationsOutside(boundary);
    byBlock[boundary.anyMarker()->getBlock()].push_back(&boundary);
  }

  SmallVector<Block *> innerFirst;
  module.walk([&](Block *block) {
    if (byBlock.contains(block))
      innerFirst.push_back(block);
  });
  Outliner outliner(module);
  Callees callees(outliner.symbolTable());
  for (Block *block : innerFirst)
    if (failed(BlockBuilder(*block, outliner, callees, strict).run(byBlock[block])))
      return failure();
  return success();
}

struct BuildComposites : impl::BuildCompositesPassBase<BuildComposites> {
  using BuildCompositesPassBase::BuildCompositesPassBase;

  void runOnOperation() override {
    getOperation().walk([&](ModuleOp module) {
      if (failed(buildComposites(module, strict)))
        signalPassFailure();
    });
  }
};

} // namespace
} // namespace hlokit
