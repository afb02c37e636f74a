// A softmax with a mask of its own, as in `jax.nn.softmax(x, where=mask)`.

#include "hlokit/raising/Softmax.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

/// Whether `masked`, of x and a mask, gives what `plain` does of x with the mask applied. That is
/// NaN throughout a row that sees nothing.
bool agreeUnderMask(const Piece &masked, const Piece &plain) {
  Samples x = probeRows({1, -3, 40, 300}), mask, hidden;
  for (auto [i, number] : llvm::enumerate(x)) {
    mask.push_back(i % 3 != 2);
    hidden.push_back(mask.back() != 0 ? number : -INFINITY);
  }
  Samples empty = masked.evaluate({probeRows({1}), Samples(Piece::rowLength, 0)});
  return largestError(masked.evaluate({x, mask}), plain.evaluate(hidden), 1e-12) <= 1e-9 &&
         llvm::all_of(empty, [](double number) { return std::isnan(number); });
}

/// Whether the mask only ever turns scores into -infinity and their powers into 0. Probes would not
/// tell a low finite score, or a corner that only hidden elements take, from those.
bool onlyHides(Term *result, Term *x, Term *mask) {
  llvm::SmallSetVector<Term *, 32> reached;
  reached.insert(result);
  for (size_t next = 0; next < reached.size(); ++next) {
    Term *term = reached[next];
    if (term == x)
      continue;
    reached.insert_range(term->operands);
    if (!llvm::is_contained(term->operands, mask))
      continue;
    if (term->kind != Kind::Select || term->operands[1] == mask || term->operands[2] == mask ||
        term->operands[2]->kind != Kind::Constant)
      return false;
    bool isPower = kindOf(sourceOf(term->operands[1]->value)) == Kind::Exp;
    if (term->operands[2]->constant != (isPower ? 0 : -INFINITY))
      return false;
  }
  return true;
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
  if (!masked || !onlyHides(plain->result, plain->inputs[0], mask) ||
      !agreeUnderMask(*masked, *plain))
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
