#include "hlokit/ir/Families.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

#include <atomic>

namespace mlir::stablehlo {
namespace {

// Two threads may verify or print one module at once, and both then take the notes.
std::atomic_ref<bool> knownPure(CompositeOp op) {
  return std::atomic_ref(op.getProperties().decomposition.knownPure);
}
std::atomic_ref<bool> justNoted(CompositeOp op) {
  return std::atomic_ref(op.getProperties().decomposition.justNoted);
}

/// Finds the functions of one symbol table that have no side effects, in linear time. One that
/// reaches itself is not among them.
class PureFunctions {
public:
  explicit PureFunctions(SymbolTable &table) : table(table) {}

  /// Adds a function to those that `solve` looks at, and gives its index.
  unsigned add(StringAttr name) {
    auto [entry, isNew] = indices.try_emplace(name, functions.size());
    if (isNew)
      functions.push_back({table.lookup<func::FuncOp>(name)});
    return entry->second;
  }

  void solve() {
    SmallVector<unsigned> pure;
    for (unsigned index = 0; index < functions.size(); ++index) {
      scan(index);
      if (isPure(index))
        pure.push_back(index);
    }
    while (!pure.empty())
      for (unsigned caller : functions[pure.pop_back_val()].callers)
        if (--functions[caller].doubts == 0)
          pure.push_back(caller);
  }

  bool isPure(unsigned index) const { return functions[index].doubts == 0; }

private:
  struct Function {
    func::FuncOp op;
    /// One for each call that is not yet known to be pure, and one for an effect of its own.
    unsigned doubts = 0;
    SmallVector<unsigned, 2> callers = {};
  };

  static StringAttr calleeOf(Operation *op) {
    if (auto composite = dyn_cast<CompositeOp>(op))
      return composite.getDecompositionAttr().getAttr();
    auto call = dyn_cast<func::CallOp>(op);
    return call ? call.getCalleeAttr().getAttr() : nullptr;
  }

  void scan(unsigned index) {
    auto visit = [&](Operation *op) {
      if (StringAttr name = calleeOf(op)) {
        unsigned callee = add(name);
        functions[callee].callers.push_back(index);
        ++functions[index].doubts;
        return WalkResult::advance();
      }
      auto effects = dyn_cast<MemoryEffectOpInterface>(op);
      bool harmless =
          effects ? effects.hasNoEffect() : op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
      return harmless ? WalkResult::advance() : WalkResult::interrupt();
    };
    func::FuncOp function = functions[index].op;
    if (!function || function.isExternal() || function.getBody().walk(visit).wasInterrupted())
      ++functions[index].doubts;
  }

  SymbolTable &table;
  DenseMap<StringAttr, unsigned> indices;
  std::vector<Function> functions;
};

void notePurity(SymbolTable &table) {
  PureFunctions functions(table);
  SmallVector<std::pair<CompositeOp, unsigned>> composites;
  table.getOp()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto composite = dyn_cast<CompositeOp>(op))
      composites.emplace_back(composite, functions.add(composite.getDecompositionAttr().getAttr()));
    bool otherScope =
        op != table.getOp() && op->getNumRegions() != 0 && op->hasTrait<OpTrait::SymbolTable>();
    return otherScope ? WalkResult::skip() : WalkResult::advance();
  });
  functions.solve();
  for (auto [composite, decomposition] : composites) {
    knownPure(composite) = functions.isPure(decomposition);
    justNoted(composite) = true;
  }
}

} // namespace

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
  if (!justNoted(*this))
    notePurity(symbols.getSymbolTable(function->getParentOp()));
  justNoted(*this) = false;
  return success();
}

void CompositeOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  auto isPure = [](Region &region) {
    return llvm::all_of(region.getOps(), [](Operation &op) { return isMemoryEffectFree(&op); });
  };
  if (!knownPure(*this) || !llvm::all_of(getCompositeRegions(), isPure))
    addUnknownEffects(effects);
}

} // namespace mlir::stablehlo
