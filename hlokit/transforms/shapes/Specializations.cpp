#include "hlokit/transforms/shapes/Specializations.h"

#include "hlokit/ir/Callees.h"
#include "hlokit/transforms/shapes/Assertions.h"
#include "hlokit/transforms/shapes/StaticForms.h"
#include "hlokit/transforms/shapes/Types.h"

using namespace mlir;
using namespace mlir::stablehlo;

namespace hlokit::shapes {

Specializations::Specializations(ModuleOp module) : symbols(module), sweeper(module) {
  DenseMap<Operation *, SmallVector<Operation *>> callers;
  SmallVector<Operation *> pending;
  for (auto function : module.getOps<func::FuncOp>()) {
    bool hasWork = !areStatic(function.getArgumentTypes());
    function.walk([&](Operation *op) {
      hasWork = hasWork || !areStatic(op->getResultTypes()) || takesSizes(op) ||
                isShapeAssertion(op) || isa<GetDimensionSizeOp>(op);
      if (StringAttr callee = calleeName(op))
        callers[symbols.lookup(callee)].push_back(function);
    });
    if (hasWork)
      pending.push_back(function);
  }
  while (!pending.empty())
    if (Operation *function = pending.pop_back_val(); dynamic.insert(function).second)
      pending.append(callers[function]);
}

bool Specializations::isInternal(func::FuncOp function) const {
  Operation *main = symbols.lookup("main");
  return isReferenced(function) && (function.isPrivate() || (main && main != function));
}

size_t Specializations::countOf(func::FuncOp original) const {
  auto found = copies.find(original.getSymNameAttr());
  return found == copies.end() ? 0 : found->second.size();
}

std::pair<func::FuncOp, bool> Specializations::copyFor(func::FuncOp original, Attribute key) {
  func::FuncOp &copy = byKey[{original, key}];
  if (copy)
    return {copy, false};
  copy = original.clone();
  copy.setPrivate();
  copy.setName((original.getName() + ".refined." + Twine(byKey.size())).str());
  copies[original.getSymNameAttr()].push_back(symbols.insert(copy, Block::iterator(original)));
  sweeper.adopt(copy);
  if (isDynamic(original) && isInternal(original))
    sweeper.adopt(original);
  return {copy, true};
}

void Specializations::finish() {
  sweeper.sweep(symbols);
  DenseMap<StringAttr, StringAttr> renamed;
  for (auto &[original, workingNames] : copies) {
    int64_t suffix = 0;
    for (StringAttr working : workingNames) {
      auto copy = symbols.lookup<func::FuncOp>(working);
      if (!copy)
        continue;
      StringAttr name = original;
      while (symbols.lookup(name))
        name = StringAttr::get(name.getContext(), original.getValue() + "_" + Twine(suffix++));
      symbols.remove(copy);
      copy.setSymNameAttr(name);
      renamed[working] = symbols.insert(copy);
    }
  }
  symbols.getOp()->walk([&](Operation *op) {
    if (StringAttr callee = calleeName(op))
      if (StringAttr name = renamed.lookup(callee))
        setCalleeName(op, name);
  });
}

} // namespace hlokit::shapes
