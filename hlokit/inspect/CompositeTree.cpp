#include "hlokit/inspect/CompositeTree.h"

#include "hlokit/ir/Callees.h"
#include "hlokit/support/Limits.h"

using namespace mlir;

namespace hlokit {
namespace {

/// Shared decompositions let a small file describe a tree of any size.
constexpr int64_t kMostApplications = 4'000'000;

class TreeBuilder {
public:
  explicit TreeBuilder(ModuleOp module) : symbols(module) {
    for (auto function : module.getOps<func::FuncOp>()) {
      SmallVector<Operation *, 0> &sites = functions[function].sites;
      function->walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (calleeName(op))
          sites.push_back(op);
      });
    }
  }

  /// `nesting` counts the composites around this use of the function, and `depth` also the calls.
  LogicalResult visit(Operation *function, CompositeTree &tree, int nesting = 0, int depth = 0) {
    Function &state = functions.find(function)->second;
    state.activeAt = nesting;
    for (Operation *site : state.sites) {
      auto composite = dyn_cast<stablehlo::CompositeOp>(site);
      if (++applications > kMostApplications)
        return site->emitError() << "calls and composites are applied more often than the limit of "
                                 << kMostApplications << " for listing them";
      if (depth == kMostNesting)
        return site->emitError() << "calls and composites nest deeper than the limit of "
                                 << kMostNesting;
      if (composite)
        tree.push_back({composite, {}});
      auto callee = functions.find(symbols.lookup(calleeName(site)));
      int inner = nesting + bool(composite);
      // A function that calls itself has nothing more to show, unless a composite lies between.
      if (callee == functions.end() || callee->second.activeAt == inner)
        continue;
      if (callee->second.activeAt)
        return site->emitError() << "a composite's decomposition reaches itself through @"
                                 << calleeName(site).getValue();
      if (failed(visit(callee->first, composite ? tree.back().children : tree, inner, depth + 1)))
        return failure();
    }
    state.activeAt.reset();
    return success();
  }

private:
  struct Function {
    SmallVector<Operation *, 0> sites;
    std::optional<int> activeAt;
  };

  SymbolTable symbols;
  DenseMap<Operation *, Function> functions;
  int64_t applications = 0;
};

} // namespace

SmallVector<func::FuncOp> rootFunctions(ModuleOp module) {
  DenseSet<StringAttr> used;
  module.walk([&](Operation *op) {
    if (StringAttr callee = calleeName(op))
      used.insert(callee);
  });
  SmallVector<func::FuncOp> roots, unused;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.getName() == "main")
      roots.insert(roots.begin(), function);
    else if (!used.contains(function.getNameAttr()))
      (function.isPublic() ? roots : unused).push_back(function);
  }
  return roots.empty() ? unused : roots;
}

FailureOr<CompositeTree> compositeTree(ModuleOp module) {
  TreeBuilder builder(module);
  CompositeTree tree;
  for (func::FuncOp root : rootFunctions(module))
    if (failed(builder.visit(root, tree)))
      return failure();
  return tree;
}

} // namespace hlokit
