#include "hlokit/rewrite/Functions.h"

#include "hlokit/ir/Ops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace hlokit {
namespace {

/// In the attributes that the op defines, which take a while to list.
bool mayNameFunction(Operation *op) {
  return op->getPropertiesStorageSize() &&
         (!isa_and_present<stablehlo::StablehloDialect>(op->getDialect()) ||
          isa<stablehlo::CompositeOp, stablehlo::CustomCallOp>(op));
}

} // namespace

LogicalResult rewriteLiveFunctions(SymbolTable &symbols, const DenseSet<Operation *> &mayGo,
                                   function_ref<LogicalResult(func::FuncOp)> rewrite) {
  llvm::SetVector<Operation *> live;
  for (func::FuncOp function : symbols.getOp()->getRegion(0).getOps<func::FuncOp>())
    if (!mayGo.contains(function))
      live.insert(function);

  // It remembers the attributes that it has seen.
  AttrTypeWalker references;
  references.addWalk([&](FlatSymbolRefAttr reference) {
    if (auto used = symbols.lookup<func::FuncOp>(reference.getAttr()))
      live.insert(used);
  });
  for (size_t next = 0; next < live.size(); ++next) {
    if (failed(rewrite(cast<func::FuncOp>(live[next]))))
      return failure();
    if (mayGo.empty())
      continue;
    // Not through `getAttrDictionary`, which makes a dictionary for each op.
    live[next]->walk([&](Operation *op) {
      NamedAttrList attributes(op->getRawDictionaryAttrs());
      if (mayNameFunction(op))
        op->getName().populateInherentAttrs(op, attributes);
      for (NamedAttribute attribute : attributes)
        references.walk(attribute.getValue());
    });
  }
  for (Operation *function : mayGo)
    if (!live.contains(function))
      symbols.erase(function);
  return success();
}

FunctionSweeper::FunctionSweeper(ModuleOp module) {
  SymbolTable symbols(module);
  if (std::optional<SymbolTable::UseRange> uses =
          SymbolTable::getSymbolUses(&module.getBodyRegion()))
    for (const SymbolTable::SymbolUse &use : *uses)
      if (auto function = symbols.lookup<func::FuncOp>(use.getSymbolRef().getRootReference())) {
        referenced.insert(function);
        if (function.isPrivate())
          adopt(function);
      }
}

void FunctionSweeper::sweep(SymbolTable &symbols) {
  (void)rewriteLiveFunctions(symbols, mayGo, [](func::FuncOp) { return success(); });
}

} // namespace hlokit
