#include "hlokit/raising/formulas/OuterFactor.h"

#include "hlokit/raising/Softmax.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

constexpr int deepestFactor = 3;

bool isProduct(Kind kind) { return kind == Kind::Multiply || kind == Kind::Divide; }

SmallVector<OuterFactor> factorsWithin(Formula &formula, Term *product, int depth) {
  SmallVector<OuterFactor> found;
  if (!isProduct(product->kind) || formula.open(product).empty())
    return found;
  for (unsigned side : {0, 1}) {
    Term *operand = product->operands[side];
    bool isDivisor = product->kind == Kind::Divide && side == 1;
    // What is a factor of the whole product is outside the operation already.
    if (depth > 0 && (product->kind == Kind::Multiply || isDivisor))
      found.push_back({operand, isDivisor, product->operands[1 - side]});
    else if (depth > 0)
      found.push_back({operand, false, formula.withOperand(product, 0, formula.one(operand))});
    if (depth == deepestFactor)
      continue;
    for (OuterFactor inner : factorsWithin(formula, operand, depth + 1)) {
      inner.divides ^= isDivisor;
      inner.rest = formula.withOperand(product, side, inner.rest);
      if (depth > 0)
        inner.newProducts.push_back(inner.rest);
      found.push_back(std::move(inner));
    }
  }
  return found;
}

} // namespace

Value OuterFactor::apply(TermWriter &writer, Value value, const Index &index) const {
  Value factor = writer.fetch(term, index);
  return divides ? writer.make<stablehlo::DivOp>(value, factor)
                 : writer.make<stablehlo::MulOp>(value, factor);
}

bool mayHoldOuterFactor(const Facts &facts, Operation *op) {
  return isProduct(facts.kindOf(op)) && llvm::any_of(op->getOperands(), [&](Value operand) {
           return isProduct(facts.kindOf(sourceOf(operand)));
         });
}

SmallVector<OuterFactor> outerFactorsOf(Formula &formula, Term *product) {
  return factorsWithin(formula, product, 0);
}

} // namespace hlokit::raising
