#include "hlokit/ir/Callees.h"
#include "hlokit/ir/Families.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

#include <atomic>

namespace mlir::stablehlo {

bool CompositeOp::isValidName(StringRef name) {
  SmallVector<StringRef, 4> words;
  name.split(words, '.');
  auto isWord = [](StringRef word) {
    return !word.empty() &&
           llvm::all_of(word, [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; });
  };
  return words.size() > 1 && llvm::all_of(words, isWord) && llvm::isAlpha(name.front()) &&
         !words.front().contains('$');
}

LogicalResult CompositeOp::verify() {
  if (isValidName(getName()))
    return success();
  return Rules(*this).broken("C1",
                             "the name must have a namespace, as \"acme.gelu\" has, and only ",
                             "letters, digits, _ and $ between its dots, but is ", getNameAttr());
}

LogicalResult CompositeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Rules rules(*this);
  FlatSymbolRefAttr name = getDecompositionAttr();
  auto function = symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, name.getAttr());
  if (!function)
    return rules.broken("C2", "the decomposition ", name, " is no function of this module");
  TypeRange inputs = function.getArgumentTypes(), outputs = function.getResultTypes();
  if (getOperandTypes() != inputs)
    return rules.broken("C3", name, " takes ", inputs, ", but the operands are ",
                        TypeRange(getOperandTypes()));
  if (getResultTypes() != outputs)
    return rules.broken("C4", name, " returns ", outputs, ", but the results are ",
                        TypeRange(getResultTypes()));
  // The first composite that the verifier reaches takes the notes for all.
  std::atomic_ref justNoted(getProperties().decomposition.justNoted);
  if (!justNoted)
    hlokit::Callees(symbols.getSymbolTable(function->getParentOp())).notePurity();
  justNoted = false;
  return success();
}

void CompositeOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  auto isPure = [](Region &region) {
    return llvm::all_of(region.getOps(), [](Operation &op) { return isMemoryEffectFree(&op); });
  };
  if (!std::atomic_ref(getProperties().decomposition.knownPure) ||
      !llvm::all_of(getCompositeRegions(), isPure))
    addUnknownEffects(effects);
}

} // namespace mlir::stablehlo
