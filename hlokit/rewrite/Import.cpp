#include "hlokit/rewrite/Import.h"

#include "hlokit/rewrite/EqualFunctions.h"

using namespace mlir;

namespace hlokit {
namespace {

SmallVector<Operation *> symbolsUsedBy(Operation *user, const SymbolTable &symbols) {
  SmallVector<Operation *> used;
  AttrTypeWalker walker;
  walker.addWalk([&](FlatSymbolRefAttr reference) {
    if (Operation *symbol = symbols.lookup(reference.getAttr()))
      used.push_back(symbol);
  });
  user->walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  return used;
}

/// `root` and what it reaches, each after those that it refers to, except around a cycle.
SmallVector<Operation *> usedBeforeUsers(Operation *root) {
  SymbolTable symbols(root->getParentOp());
  SmallVector<Operation *> order;
  DenseSet<Operation *> seen;
  SmallVector<std::pair<Operation *, bool>> pending = {{root, false}};
  while (!pending.empty()) {
    auto [symbol, isDone] = pending.pop_back_val();
    if (isDone) {
      order.push_back(symbol);
    } else if (seen.insert(symbol).second) {
      pending.emplace_back(symbol, true);
      for (Operation *used : symbolsUsedBy(symbol, symbols))
        pending.emplace_back(used, false);
    }
  }
  return order;
}

bool isDeclaration(Operation *symbol) {
  auto function = dyn_cast<func::FuncOp>(symbol);
  return function && function.isExternal();
}

} // namespace

StringAttr FunctionImporter::unusedName(StringRef wanted, MLIRContext *context) {
  for (unsigned &tried = namesTried[wanted];; ++tried) {
    auto name = tried ? StringAttr::get(context, wanted + "_" + Twine(tried - 1))
                      : StringAttr::get(context, wanted);
    if (!host.lookup(name) && reserved.insert(name).second)
      return name;
  }
}

/// A declaration means whatever has its name, and a mesh is best known under its own.
Operation *FunctionImporter::findEqual(Operation *symbol) {
  auto function = dyn_cast<func::FuncOp>(symbol);
  if (function && !function.isExternal()) {
    for (auto [hash, other] : llvm::make_range(byHash.equal_range(hashWithoutLocations(function))))
      if (areEqualFunctions(other, function))
        return other;
    return nullptr;
  }
  Operation *namesake = host.lookup(SymbolTable::getSymbolName(symbol));
  return namesake && (function || OperationEquivalence::isEquivalentTo(
                                      namesake, symbol, OperationEquivalence::IgnoreLocations))
             ? namesake
             : nullptr;
}

func::FuncOp FunctionImporter::import(func::FuncOp function, StringRef name) {
  SmallVector<Operation *> order = usedBeforeUsers(function);
  DenseMap<StringAttr, StringAttr> names;
  // A function that is referred to before its turn is in a cycle, and so equal to no earlier one.
  auto nameOf = [&](StringAttr own) {
    StringAttr &given = names[own];
    if (!given)
      given =
          unusedName(own == function.getSymNameAttr() ? name : own.getValue(), own.getContext());
    return given;
  };
  DenseSet<StringAttr> ownNames(llvm::from_range, llvm::map_range(order, [](Operation *symbol) {
                                  return SymbolTable::getSymbolName(symbol);
                                }));
  AttrTypeReplacer renamer;
  renamer.addReplacement([&](FlatSymbolRefAttr reference) {
    StringAttr own = reference.getAttr();
    return std::pair<Attribute, WalkResult>(
        ownNames.contains(own) ? FlatSymbolRefAttr::get(nameOf(own)) : reference,
        WalkResult::skip());
  });

  for (Operation *symbol : order) {
    StringAttr own = SymbolTable::getSymbolName(symbol);
    OwningOpRef<Operation *> copy = symbol->clone();
    renamer.recursivelyReplaceElementsIn(*copy);
    if (Operation *equal = names.contains(own) ? nullptr : findEqual(*copy)) {
      names[own] = SymbolTable::getSymbolName(equal);
      continue;
    }
    if (isDeclaration(symbol))
      names[own] = own;
    SymbolTable::setSymbolName(*copy, nameOf(own));
    auto added = dyn_cast<func::FuncOp>(*copy);
    if (added) {
      added.setPrivate();
      if (!added.isExternal())
        byHash.emplace(hashWithoutLocations(added), added);
    }
    Block &body = host.getOp()->getRegion(0).front();
    host.insert(copy.release(), added ? body.end() : body.begin());
  }
  return host.lookup<func::FuncOp>(names.at(function.getSymNameAttr()));
}

} // namespace hlokit
