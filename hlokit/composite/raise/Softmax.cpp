// Softmax: any arithmetic on one value, with reductions along one dimension, that gives its
// numbers.

#include "hlokit/composite/raise/Raiser.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

double distanceFromSoftmax(const Piece &piece) {
  // Not subtracting the maximum is a spelling too, so no exponential of a probe may overflow.
  Samples x = probeRows({1e-6, 0.1, 1, -3, 12, -40, 300});
  for (double shift : {-200.0, 200.0})
    for (double number : probeRows({2}))
      x.push_back(number + shift);
  for (double threshold : piece.thresholds()) {
    llvm::append_range(x, probeRows({1}));
    x.back() = threshold;
  }

  Samples expected(x.size());
  for (size_t row = 0; row < x.size(); row += Piece::rowLength) {
    ArrayRef<double> numbers = ArrayRef(x).slice(row, Piece::rowLength);
    double largest = *llvm::max_element(numbers), total = 0;
    for (double number : numbers)
      total += piece.share * std::exp(number - largest);
    for (auto [i, number] : llvm::enumerate(numbers))
      expected[row + i] = std::exp(number - largest) / total;
  }
  return largestError(piece.evaluate(x), expected, 1e-12);
}

bool raiseAt(Raiser &raiser, Operation *root) {
  Formula formula = raiser.newFormula();
  Term *result = formula.liftResult(root);
  std::optional<Piece> piece = matchSoftmax(raiser, formula, result, formula.narrowedTo(result));
  if (!piece)
    return false;
  CompositeInfo info = announceSoftmax(raiser, formula, *piece);
  raiser.replace(formula, *piece->result, [&](Emitter &emitter) {
    Value operand = emitter.fetch(piece->inputs[0], result->index);
    return Placed{emitUnary(emitter, info, *piece, operand), result->index};
  });
  return true;
}

bool isSumOfExponentials(Operation *op) {
  if (!isa<stablehlo::ReduceOp>(op) || kindOf(op) != Kind::Sum)
    return false;
  Operation *source = op->getOperand(0).getDefiningOp();
  for (int steps = 0; steps < 8 && (isLayout(source) || kindOf(source) == Kind::Convert); ++steps)
    source = source->getOperand(0).getDefiningOp();
  return kindOf(source) == Kind::Exp;
}

} // namespace

std::optional<Piece> matchSoftmax(Raiser &raiser, Formula &formula, Term *result, Term *converted) {
  for (auto [x, reductions] : formula.cuts(result)) {
    std::optional<Piece> piece =
        reductions != 0 ? Piece::withConverts(formula, x, result, converted) : std::nullopt;
    if (!piece)
      continue;
    double error = distanceFromSoftmax(*piece);
    std::optional<SmallVector<int64_t>> dimensions =
        formula.axes.dimensionsOf(result->index, formula.rowAxes);
    if (error > 1e-9) {
      if (result->kind == Kind::Divide)
        raiser.refuse("softmax", llvm::formatv("its results are off by up to {0:e1}", error),
                      error);
    } else if (!dimensions || dimensions->size() != 1) {
      raiser.refuse("softmax", "it is not along exactly one dimension");
    } else if (piece->losesPrecision()) {
      raiser.refuse("softmax", "it rounds to a narrower type within");
    } else {
      return piece;
    }
  }
  return std::nullopt;
}

CompositeInfo announceSoftmax(Raiser &raiser, Formula &formula, const Piece &softmax) {
  Operation *op = softmax.result->op;
  int64_t axis = formula.axes.dimensionsOf(softmax.result->index, formula.rowAxes)->front();
  return raiser.announce("softmax", {{"axis", Builder(op).getI64IntegerAttr(axis)}}, op->getLoc());
}

void raiseSoftmaxes(Raiser &raiser) {
  if (raiser.wants("softmax"))
    raiser.forEachAnchor(isSumOfExponentials, [&](Operation *anchor) {
      return llvm::any_of(raiser.possibleResults(anchor, 6),
                          [&](Operation *root) { return raiseAt(raiser, root); });
    });
}

} // namespace hlokit::raising
