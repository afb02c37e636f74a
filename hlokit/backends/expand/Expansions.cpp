#include "hlokit/backends/expand/Expansions.h"

#include "hlokit/transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::targets {
namespace {

/// An expansion that is a pass of its own, with the ops that are counted for it.
struct ExpandingPass {
  StringRef name;
  std::unique_ptr<Pass> (*create)();
  bool (*applies)(Operation *);
};

bool holdsQuantized(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isQuantized) ||
         llvm::any_of(op->getResultTypes(), isQuantized);
}

constexpr ExpandingPass kExpandingPasses[] = {
    {"complex_math", [] { return createStablehloComplexMathExpanderPass(); },
     [](Operation *op) {
       return isa<ExpOp, LogOp, Log1pOp, SqrtOp>(op) &&
              isTensorOf(op->getResult(0).getType(), Elements::Complex);
     }},
    {"quantized_arithmetic", [] { return createStablehloLegalizeQuantizedOpToQDQPass(); },
     [](Operation *op) {
       return holdsQuantized(op) &&
              !isa<ConstantOp, OptimizationBarrierOp, UniformQuantizeOp, UniformDequantizeOp>(op);
     }},
    {"quantized_types", [] { return createStablehloLegalizeQuantToMathPass(); }, holdsQuantized},
};

auto allExpansions() {
  return llvm::concat<const NamedExpansion>(
      arithmeticExpansions(), convolutionExpansions(), indexingExpansions(), loopExpansions(),
      reductionExpansions(), shapeExpansions(), sortExpansions());
}

bool isStaticAndPlain(Operation *op) {
  auto fits = [](Type type) {
    return isTensorOf(type, Elements::Plain) && cast<ShapedType>(type).hasStaticShape() &&
           !llvm::is_contained(cast<ShapedType>(type).getShape(), 0);
  };
  return llvm::all_of(op->getOperandTypes(), fits) && llvm::all_of(op->getResultTypes(), fits);
}

int64_t expandOnce(const Expansion &expansion, ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if ((expansion.opName.empty() || op->getName().getStringRef() == expansion.opName) &&
        isStaticAndPlain(op) && (!expansion.applies || expansion.applies(op)))
      ops.push_back(op);
  });
  RewritePatternSet patterns(module.getContext());
  addExpansions(patterns, expansion);
  PatternRewriter rewriter(module.getContext());
  for (Operation *op : ops) {
    rewriter.setInsertionPoint(op);
    (void)patterns.getNativePatterns().front()->matchAndRewrite(op, rewriter);
  }
  return int64_t(ops.size());
}

} // namespace

SmallVector<StringRef> expansionNames() {
  SetVector<StringRef> names;
  for (const NamedExpansion &each : allExpansions())
    names.insert(each.name);
  for (const ExpandingPass &pass : kExpandingPasses)
    names.insert(pass.name);
  return llvm::to_vector(names);
}

FailureOr<int64_t> expand(StringRef name, ModuleOp module) {
  int64_t count = 0;
  for (const NamedExpansion &each : allExpansions())
    if (each.name == name)
      count += expandOnce(each.expansion, module);
  for (const ExpandingPass &pass : kExpandingPasses) {
    if (pass.name != name)
      continue;
    module.walk([&](Operation *op) { count += pass.applies(op) ? 1 : 0; });
    auto passes = PassManager::on<ModuleOp>(module.getContext());
    passes.addPass(pass.create());
    if (count != 0)
      HLOKIT_TRY(passes.run(module));
  }
  return count;
}

SmallVector<int64_t> leadingWith(ArrayRef<int64_t> first, int64_t rank) {
  SmallVector<int64_t> order(first);
  for (int64_t dimension = 0; dimension < rank; ++dimension)
    if (!llvm::is_contained(first, dimension))
      order.push_back(dimension);
  return order;
}

int64_t countAlong(Value value, ArrayRef<int64_t> dimensions) {
  int64_t count = 1;
  for (int64_t dimension : dimensions)
    count *= shapeOf(value)[dimension];
  return count;
}

} // namespace hlokit::targets
