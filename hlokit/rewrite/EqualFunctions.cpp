#include "hlokit/rewrite/EqualFunctions.h"

using namespace mlir;

namespace hlokit {

size_t hashWithoutLocations(func::FuncOp function) {
  DenseMap<Value, unsigned> numbers;
  auto number = [&](Value value) {
    return llvm::hash_value(numbers.try_emplace(value, numbers.size()).first->second);
  };
  for (Value argument : function.getArguments())
    number(argument);
  llvm::hash_code hash = hash_value(function.getFunctionType());
  function.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                        op, number, number, OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

bool areEqualFunctions(func::FuncOp a, func::FuncOp b) {
  return a.getFunctionType() == b.getFunctionType() && a.getArgAttrsAttr() == b.getArgAttrsAttr() &&
         a.getResAttrsAttr() == b.getResAttrsAttr() && a.getNoInline() == b.getNoInline() &&
         a->getDiscardableAttrDictionary() == b->getDiscardableAttrDictionary() &&
         OperationEquivalence::isRegionEquivalentTo(&a.getBody(), &b.getBody(),
                                                    OperationEquivalence::IgnoreLocations);
}

} // namespace hlokit
