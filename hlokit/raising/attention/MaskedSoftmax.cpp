// A softmax with a mask of its own, as in `jax.nn.softmax(x, where=mask)`.

#include "hlokit/raising/Softmax.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

/// Whether `masked`, of x and a mask, gives what `plain` does of x with the mask applied.
bool agreeUnderMask(const Piece &masked, const Piece &plain) {
  Samples x = probeRows({1, -3, 40, 300}), mask, hidden;
  for (auto [i, number] : llvm::enumerate(x)) {
    mask.push_back(i % 3 != 2);
    hidden.push_back(mask.back() != 0 ? number : -INFINITY);
  }
  return largestError(masked.evaluate({x, mask}), plain.evaluate(hidden), 1e-12) <= 1e-9;
}

/// A softmax that leaves elements out of its sum is the plain one of x with those at -infinity.
bool raiseMaskedAt(Raiser &raiser, Operation *root) {
  Formula formula = raiser.newFormula();
  Term *result = formula.liftResult(root), *summed = result;
  for (int steps = 0; steps < 6 && !formula.open(summed).empty() && summed->kind != Kind::Select;
       ++steps)
    summed = summed->operands[summed == result ? 1 : 0];
  if (summed->kind != Kind::Select || summed->operands.empty())
    return false;

  // The decomposition is the program's arithmetic where the mask is true throughout.
  Term *mask = summed->operands[0], original = *mask;
  if (!mask->operands.empty())
    return false;
  mask->kind = Kind::Constant;
  mask->constant = 1;
  std::optional<Piece> plain = matchSoftmax(raiser, formula, result, formula.narrowedTo(result));
  std::optional<Piece> masked =
      plain ? Piece::between(formula, {plain->inputs[0], mask}, plain->result) : std::nullopt;
  if (!masked || !agreeUnderMask(*masked, *plain))
    return false;

  CompositeInfo info = announceSoftmax(raiser, formula, *plain);
  raiser.replace(formula, *plain->result, [&](TermWriter &writer) {
    const Index &index = result->index;
    Value x = writer.fetch(plain->inputs[0], index), seen = writer.fetch(&original, index);
    x = writer.make<stablehlo::SelectOp>(
        seen, x, writer.constant(plain->inputs[0]->type(), -INFINITY, index));
    return Placed{emitUnary(writer, info, *plain, x), index};
  });
  return true;
}

} // namespace

void raiseMaskedSoftmaxes(Raiser &raiser) {
  auto isMaskedSum = [](Operation *op) {
    Operation *select = summand(op);
    return kindOf(select) == Kind::Select && kindOf(sourceOf(select->getOperand(1))) == Kind::Exp;
  };
  if (raiser.wants("softmax"))
    raiser.forEachAnchor(isMaskedSum, [&](Operation *anchor) {
      return llvm::any_of(raiser.possibleResults(anchor, 1), [&](Operation *root) {
        return isa<stablehlo::DivOp>(root) && raiseMaskedAt(raiser, root);
      });
    });
}

} // namespace hlokit::raising
