// Calls, composites, the kernels that users supply, and short loops, which are inlined as calls
// are.

#include "hlokit/analysis/Counters.h"
#include "hlokit/catalogue/Catalogue.h"
#include "hlokit/interpreter/ops/Process.h"
#include "hlokit/interpreter/plan/PlanBuilder.h"
#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit {
namespace {

/// Frameworks put activations and `where` in functions, whose loops fuse with the caller's once
/// they are inlined. A bound on their ops keeps plans linear in the size of the program.
constexpr int alwaysInlinedSize = 64, maxInlinedSize = 512;
constexpr int neverInlined = maxInlinedSize + 1, maxInlinedDepth = 8;

const UserKernel *findKernel(const UserKernels &kernels, Operation *op) {
  auto find = [](const llvm::StringMap<UserKernel> &map, StringRef name) {
    auto found = map.find(name);
    return found == map.end() ? nullptr : &found->second;
  };
  if (auto composite = dyn_cast<CompositeOp>(op))
    return find(kernels.composites, composite.getName());
  auto customCall = dyn_cast<CustomCallOp>(op);
  return customCall ? find(kernels.customCalls, customCall.getCallTargetName()) : nullptr;
}

/// The regions of other ops may be of any size.
bool hasOnlyScalarRegions(Operation *op) {
  return llvm::all_of(op->getRegions(), [&](Region &region) {
    return isa<ReduceOp, ScatterOp>(op) &&
           llvm::hasNItemsOrLess(region.front(), alwaysInlinedSize / 4) &&
           llvm::none_of(region.front(), [](Operation &inner) { return inner.getNumRegions(); });
  });
}

/// How many ops it pays to plan once more, given the size of the tensors that `op` works on.
int sizeWorthPlanning(Operation *op) {
  constexpr int64_t elementsPerOp = 512;
  int64_t size = 0;
  for (TypeRange types : {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      if (auto tensor = dyn_cast<RankedTensorType>(type); tensor && tensor.hasStaticShape())
        size = std::max(size, product(tensor.getShape()) / elementsPerOp);
  return std::min<int64_t>(size, maxInlinedSize);
}

/// The trips of a loop whose condition does nothing but count them, and whose types never change.
std::optional<int> fewTrips(Operation *op) {
  auto loop = dyn_cast<WhileOp>(op);
  if (!loop || op->getOperandTypes() != loop.getBody().getArgumentTypes() ||
      op->getOperandTypes() != loop.getBody().front().back().getOperandTypes() ||
      !llvm::all_of(loop.getCond().front(),
                    [](Operation &inner) { return isa<ConstantOp, CompareOp, ReturnOp>(inner); }))
    return std::nullopt;
  std::optional<double> trips = tripCount(loop);
  return trips > 0 && trips <= maxInlinedSize ? std::optional(int(*trips)) : std::nullopt;
}

void makeDense(MutableArrayRef<Tensor> tensors) {
  for (Tensor &tensor : tensors)
    tensor = tensor.dense();
}

Step userStep(const UserKernel &kernel) {
  return [&kernel](Call &call) {
    makeDense(call.operands);
    Tensors results;
    try {
      results = kernel(call.op, call.operands);
    } catch (const std::exception &error) {
      fail(Twine("failed in its kernel: ") + error.what());
    }
    if (results.size() != call.results.size())
      fail("has " + Twine(call.results.size()) + " results, but its kernel gave " +
           Twine(results.size()));
    llvm::move(results, call.results.begin());
  };
}

Step observedStep(StringRef name, Step step) {
  return [name, step = std::move(step)](Call &call) {
    Run::Shared &shared = call.run.shared;
    auto start = Run::Clock::now();
    step(call);
    std::lock_guard lock(shared.mutex);
    if (shared.options.profile) {
      Profile::Entry &entry = shared.options.profile->composites[name];
      ++entry.calls;
      entry.seconds += std::chrono::duration<double>(Run::Clock::now() - start).count();
    }
    if (shared.options.observeComposite && (!call.process() || call.process()->isObserved)) {
      // Copies, so that being watched changes no layout, and with it no order of summation.
      Tensors results(call.results);
      makeDense(results);
      shared.options.observeComposite(call.op, results);
    }
  };
}

} // namespace

func::FuncOp PlanBuilder::findFunction(Operation *user, StringRef symbol) {
  auto name = StringAttr::get(user->getContext(), symbol);
  auto function = program.symbols.lookupNearestSymbolFrom<func::FuncOp>(user, name);
  if (!function || function.isExternal())
    throw OpError(user, ("needs the body of @" + symbol + ", which the program lacks").str());
  return function;
}

Body PlanBuilder::planFunction(StringRef symbol) {
  Body body;
  body.plan = &program.requestFunction(findFunction(op, symbol));
  body.callDepth = inlineDepth + 1;
  return body;
}

/// The ops of a function and of all that it calls, or more than the bound if it must stay a call.
int PlanBuilder::inlinedSize(func::FuncOp function, int depth) {
  if (depth >= maxInlinedDepth || !function.getBody().hasOneBlock())
    return neverInlined;
  if (auto found = program.inlinedSizes.find(function); found != program.inlinedSizes.end())
    return found->second;
  int size = inlinedSize(function.front(), depth);
  return program.inlinedSizes[function] = size;
}

int PlanBuilder::inlinedSize(Block &block, int depth) {
  int size = 0;
  for (Operation &inner : block) {
    if (calleeName(&inner) && !findKernel(program.kernels, &inner))
      size += 1 + inlinedSize(findFunction(&inner, calleeName(&inner)), depth + 1);
    else if (std::optional<int> trips = depth < maxInlinedDepth ? fewTrips(&inner) : std::nullopt)
      size += *trips * inlinedSize(inner.getRegion(1).front(), depth + 1);
    else
      size += hasOnlyScalarRegions(&inner) ? 1 : neverInlined;
    if (size > maxInlinedSize)
      return neverInlined;
  }
  return size;
}

/// A few trips over large tensors, such as the rounds of a hash, then fuse into one pass.
bool PlanBuilder::addUnrolledLoop() {
  std::optional<int> trips = mustVerify || program.keepsComposites ? std::nullopt : fewTrips(op);
  if (!trips)
    return false;
  Block &body = op->getRegion(1).front();
  int size = *trips * inlinedSize(body, 0);
  if (size > sizeWorthPlanning(op))
    return false;
  SmallVector<Values> carried =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) { return lookUp(operand); });
  for (int trip = 0; trip < *trips; ++trip) {
    for (auto [argument, leaves] : llvm::zip(body.getArguments(), carried))
      scope[argument] = leaves;
    addBlock(body);
    for (auto [result, leaves] : llvm::zip(body.back().getOperands(), carried))
      leaves = lookUp(result);
  }
  Values results;
  for (const Values &leaves : carried)
    llvm::append_range(results, leaves);
  defineResults(results);
  return true;
}

/// Adds the op if it is a call or a composite, or has a user's kernel.
bool PlanBuilder::addCall() {
  const UserKernel *kernel = findKernel(program.kernels, op);
  StringAttr callee = calleeName(op);
  if (!kernel && !callee)
    return false;
  auto composite = dyn_cast<CompositeOp>(op);
  if (kernel && composite && failed(catalogue::verify(composite)))
    throw OpError(op, "cannot be given to a kernel, since it is not what its name says");
  bool isObserved = composite && program.keepsComposites;
  Values operands = lookUp(op->getOperands());

  func::FuncOp function = kernel ? nullptr : findFunction(op, callee);
  if (function && !isObserved && function.getArgumentTypes() == op->getOperandTypes() &&
      inlinedSize(function, 0) <=
          (isLoopBody ? maxInlinedSize : std::max(alwaysInlinedSize, sizeWorthPlanning(op)))) {
    Scope inner;
    for (auto [argument, operand] : llvm::zip(function.getArguments(), op->getOperands()))
      inner[argument] = lookUp(operand);
    llvm::SaveAndRestore deeper(inlineDepth, inlineDepth + 1);
    if (inlineDepth > plan.inlinedDepth) {
      plan.inlinedDepth = inlineDepth;
      plan.deepestInlinedCall = op;
    }
    std::swap(scope, inner);
    Values results = addBlock(function.front());
    std::swap(scope, inner);
    defineResults(results);
    return true;
  }

  Step step = kernel ? userStep(*kernel) : [body = planFunction(callee)](Call &call) {
    llvm::move(body.run(call, takeOperands(call)), call.results.begin());
  };
  Values results = addValues(op->getResultTypes());
  addStep(isObserved ? observedStep(composite.getName(), std::move(step)) : std::move(step),
          operands, results);
  defineResults(results);
  return true;
}

} // namespace hlokit
