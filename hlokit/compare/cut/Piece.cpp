#include "hlokit/compare/cut/Piece.h"

#include "hlokit/analysis/Uses.h"
#include "hlokit/compare/watch/Probes.h"
#include "hlokit/compare/watch/Quiet.h"
#include "hlokit/ir/Annotations.h"
#include "hlokit/ir/Guards.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/transforms/Entry.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace hlokit {
namespace {

/// The ops of `module` that `root` refers to, directly or through them.
DenseSet<Operation *> reachedFrom(Operation *root, ModuleOp module) {
  SymbolTable symbols(module);
  DenseSet<Operation *> reached;
  for (SmallVector<Operation *> pending{root}; !pending.empty();)
    pending.pop_back_val()->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (Operation *symbol = symbols.lookup(name.getAttr());
            symbol && reached.insert(symbol).second)
          pending.push_back(symbol);
      });
    });
  return reached;
}

/// An argument of the original keeps its sharding, which the ops that use it may rely on.
void copyShardings(ArrayRef<Value> sources, func::FuncOp function) {
  for (auto [index, source] : llvm::enumerate(sources)) {
    auto argument = dyn_cast<BlockArgument>(source);
    auto owner = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
    for (StringRef name : {kMhloSharding, kSdySharding})
      if (Attribute sharding = owner ? owner.getArgAttr(argument.getArgNumber(), name) : nullptr)
        function.setArgAttr(index, name, sharding);
  }
}

} // namespace

Steps stepsOf(Block &block) {
  Steps steps;
  for (Operation &op : block.without_terminator())
    if (!isConstant(&op) && !isGuard(&op))
      steps.push_back(&op);
  return steps;
}

SmallVector<Value> sourcesOf(ArrayRef<Operation *> steps) {
  DenseSet<Operation *> inside(steps.begin(), steps.end());
  llvm::SetVector<Value, SmallVector<Value>> sources;
  for (Operation *step : steps)
    forEachInput(step, [&](Value input) {
      if (Operation *op = input.getDefiningOp(); !op || !(isConstant(op) || inside.contains(op)))
        sources.insert(input);
    });
  return sources.takeVector();
}

Cutout::Cutout(ArrayRef<Operation *> steps) : sources(sourcesOf(steps)) {
  auto original = steps.front()->getParentOfType<ModuleOp>();
  OpBuilder builder(original.getContext());
  module = ModuleOp::create(original.getLoc());
  (*module)->setDiscardableAttrs(original->getDiscardableAttrDictionary());
  builder.setInsertionPointToEnd(module->getBody());
  auto function = func::FuncOp::create(builder, steps.front()->getLoc(), "main",
                                       builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  IRMapping copies;
  // An op's location may be a name, which would pass for the argument's.
  for (Value source : sources)
    copies.map(source, body->addArgument(source.getType(), isa<BlockArgument>(source)
                                                               ? source.getLoc()
                                                               : builder.getUnknownLoc()));
  DenseSet<Operation *> inside(steps.begin(), steps.end());
  SmallVector<Value> results;
  for (Operation *step : steps) {
    forEachInput(step, [&](Value input) {
      if (!copies.contains(input))
        builder.clone(*input.getDefiningOp(), copies);
    });
    builder.clone(*step, copies);
    for (Value result : step->getResults()) {
      bool escapes = llvm::any_of(result.getUsers(), [&](Operation *user) {
        return !inside.contains(step->getBlock()->findAncestorOpInBlock(*user));
      });
      if (escapes || step->use_empty())
        results.push_back(copies.lookup(result));
    }
  }
  func::ReturnOp::create(builder, steps.back()->getLoc(), results);
  function.setType(
      builder.getFunctionType(body->getArgumentTypes(), ValueRange(results).getTypes()));
  copyShardings(sources, function);

  // Meshes are named from deep inside attributes, so all that is no function is kept.
  DenseSet<Operation *> reached = reachedFrom(function, original);
  for (Operation &op : *original.getBody()) {
    if (isa<func::FuncOp>(op) && !reached.contains(&op))
      continue;
    builder.setInsertionPoint(function);
    if (isa<func::FuncOp>(op))
      builder.setInsertionPointToEnd(module->getBody());
    if (auto callee = dyn_cast<func::FuncOp>(builder.clone(op)))
      callee.setPrivate();
  }
}

FailureOr<Case> Cutout::complete(ArrayRef<Tensor> inputs, const RunOptions &options) && {
  QuietScope quiet(module->getContext());
  if (failed(verify(*module)))
    return failure();
  FailureOr<Tensors> results = interpret(*module, inputs, options);
  if (failed(results))
    return failure();
  return Case{std::move(module), Tensors(inputs), std::move(*results)};
}

FailureOr<Case> cutCase(const Case &whole, ArrayRef<Operation *> steps, const RunOptions &options,
                        int64_t round) {
  return completeFrom(whole, Cutout(steps), steps.back(), round, options);
}

FailureOr<Case> completeFrom(const Case &whole, Cutout cutout, Operation *before, int64_t round,
                             const RunOptions &options) {
  std::optional<Tensors> inputs;
  auto take = [&](ArrayRef<Tensor> seen) {
    if (round-- == 0)
      inputs.emplace(seen);
    return !inputs;
  };
  if (failed(watchRun(whole.entry(), whole.inputs, before, cutout.sources, options, take)) ||
      !inputs)
    return failure();
  return std::move(cutout).complete(*inputs, options);
}

void keepReachable(ModuleOp module) {
  Operation *entry = module.lookupSymbol("main");
  DenseSet<Operation *> reached = reachedFrom(entry, module);
  for (func::FuncOp function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (function != entry && !reached.contains(function))
      function.erase();
}

FailureOr<Case> withStaticShapes(const Case &whole) {
  TypeRange declared = whole.entry().getArgumentTypes();
  if (declared.size() != whole.inputs.size())
    return failure();
  auto isDynamic = [](Type type) {
    return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
  };
  if (llvm::none_of(declared, isDynamic))
    return failure();
  auto shapes = llvm::map_to_vector(whole.inputs, [](const Tensor &input) {
    return std::vector(input.shape.begin(), input.shape.end());
  });

  Case fixed = Case::of(whole.entry(), whole.inputs, whole.expected);
  QuietScope quiet(fixed.module->getContext());
  if (failed(fixInputShapes(*fixed.module, shapes)))
    return failure();
  return fixed;
}

} // namespace hlokit
