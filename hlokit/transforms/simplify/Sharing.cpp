#include "hlokit/transforms/simplify/Sharing.h"

#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Ops.h"
#include "hlokit/rewrite/EqualFunctions.h"
#include "hlokit/rewrite/Functions.h"
#include "llvm/ADT/SetVector.h"

#include <map>
#include <unordered_map>

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::simplify {

void shareConstants(Operation *root) {
  root->walk([](Block *block) {
    DenseMap<std::tuple<Attribute, Type, Attribute>, Value> first;
    for (ConstantOp op : llvm::make_early_inc_range(block->getOps<ConstantOp>())) {
      auto [found, isNew] =
          first.try_emplace({op.getValue(), op.getType(), op->getRawDictionaryAttrs()}, op);
      if (!isNew) {
        op.replaceAllUsesWith(found->second);
        op.erase();
      }
    }
  });
}

void shareDecompositions(ModuleOp module) {
  SymbolTable symbols(module);
  Callees callees(symbols);
  DenseMap<Operation *, SmallVector<Operation *, 1>> users, calls;
  llvm::SetVector<Operation *> candidates;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk([&](Operation *op) {
      if (func::FuncOp callee = callees.calleeOf(op)) {
        users[callee].push_back(op);
        calls[function].push_back(callee);
        if (isa<CompositeOp>(op))
          candidates.insert(callee);
      }
    });
  for (size_t next = 0; next < candidates.size(); ++next)
    candidates.insert_range(calls.lookup(candidates[next]));

  // Inner ones first, since their users may then become equal too.
  std::multimap<int64_t, func::FuncOp> functions;
  for (auto function : llvm::map_range(candidates, llvm::CastTo<func::FuncOp>))
    if (function.isPrivate() && !function.isExternal())
      functions.emplace(callees.summarize(function).depth, function);

  std::optional<FunctionSweeper> sweeper;
  std::unordered_map<size_t, SmallVector<func::FuncOp, 1>> kept;
  for (func::FuncOp function : llvm::make_second_range(functions)) {
    auto &alike = kept[hashWithoutLocations(function)];
    auto *equal = llvm::find_if(
        alike, [&](func::FuncOp other) { return areEqualFunctions(other, function); });
    if (equal == alike.end()) {
      alike.push_back(function);
      continue;
    }
    if (!sweeper)
      sweeper.emplace(module);
    for (Operation *user : users[function])
      setCalleeName(user, equal->getSymNameAttr());
  }
  if (sweeper)
    sweeper->sweep(symbols);
}

} // namespace hlokit::simplify
