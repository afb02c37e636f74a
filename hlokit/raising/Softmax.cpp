// Softmax: any arithmetic on one value, with reductions along one dimension, that gives its
// numbers.

#include "hlokit/raising/Softmax.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

/// No spelling of a softmax has a rounded constant.
constexpr double tolerance = 1e-9;

std::optional<int64_t> soleDimension(Formula &formula, const Index &index) {
  auto dimensions = formula.axes.dimensionsOf(index, formula.rowAxes);
  return dimensions && dimensions->size() == 1 ? std::optional(dimensions->front()) : std::nullopt;
}

Samples softmaxOf(ArrayRef<double> x, double share) {
  Samples result;
  for (; !x.empty(); x = x.drop_front(Piece::rowLength)) {
    ArrayRef<double> row = x.take_front(Piece::rowLength);
    double largest = *llvm::max_element(row), total = 0;
    for (double number : row)
      total += share * std::exp(number - largest);
    for (double number : row)
      result.push_back(std::exp(number - largest) / total);
  }
  return result;
}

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

  return largestError(piece.evaluate(x), softmaxOf(x, piece.share), 1e-12);
}

bool raiseSoftmaxAt(Raiser &raiser, Operation *root) {
  Formula formula = raiser.newFormula();
  Term *result = formula.liftResult(root);
  std::optional<Piece> piece = matchSoftmax(raiser, formula, result, formula.narrowedTo(result));
  if (!piece)
    return false;
  CompositeInfo info = announceSoftmax(raiser, formula, *piece);
  raiser.replace(formula, *piece->result, [&](TermWriter &writer) {
    Value operand = writer.fetch(piece->inputs[0], result->index);
    return Placed{emitUnary(writer, info, *piece, operand), result->index};
  });
  return true;
}

} // namespace

Operation *sourceOf(Value value) {
  Operation *source = value.getDefiningOp();
  for (int steps = 0; steps < 8 && (isLayout(source) || kindOf(source) == Kind::Convert); ++steps)
    source = source->getOperand(0).getDefiningOp();
  return source;
}

Operation *summand(Operation *op) {
  return isa<stablehlo::ReduceOp>(op) && kindOf(op) == Kind::Sum ? sourceOf(op->getOperand(0))
                                                                 : nullptr;
}

std::optional<Piece> matchSoftmax(Raiser &raiser, Formula &formula, Term *result, Term *converted) {
  for (auto [x, reductions] : formula.cuts(result)) {
    std::optional<Piece> piece =
        reductions != 0 ? Piece::withConverts(formula, x, result, converted) : std::nullopt;
    if (!piece)
      continue;
    double error = distanceFromSoftmax(*piece);
    if (error > tolerance) {
      if (result->kind == Kind::Divide && error <= 1)
        raiser.refuse("softmax", llvm::formatv("its results are off by up to {0:e1}", error),
                      error);
    } else if (!soleDimension(formula, result->index)) {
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
  int64_t axis = *soleDimension(formula, softmax.result->index);
  return raiser.announce("softmax", {{"axis", Builder(op).getI64IntegerAttr(axis)}}, op->getLoc());
}

std::optional<int64_t> softmaxDimension(Raiser &raiser, Operation *op, int depth) {
  func::FuncOp function = op ? raiser.calleeOf(op) : nullptr;
  if (!function || depth == 0 || op->getNumOperands() != 1 ||
      op->getOperandTypes() != op->getResultTypes() || !isPlainTensor(op->getResult(0).getType()) ||
      !function.getBody().hasOneBlock() ||
      !llvm::hasNItemsOrLess(function.front(), Formula::maxTerms))
    return std::nullopt;
  Value x = function.getArgument(0);
  Operation *last = function.front().back().getOperand(0).getDefiningOp();
  if (!last)
    return std::nullopt;
  if (raiser.calleeOf(last))
    return llvm::is_contained(last->getOperands(), x) ? softmaxDimension(raiser, last, depth - 1)
                                                      : std::nullopt;

  Positions positions;
  for (Operation &each : function.front())
    positions.try_emplace(&each, positions.size());
  Formula formula(positions);
  Index index = formula.axes.add(shapeOf(x));
  formula.frame = formula.axes.leaves(index);
  std::optional<Piece> piece =
      Piece::between(formula, formula.lift({x, index}), formula.lift({last->getResult(0), index}));
  if (!piece || distanceFromSoftmax(*piece) > tolerance || piece->losesPrecision())
    return std::nullopt;
  return soleDimension(formula, index);
}

void raiseSoftmaxes(Raiser &raiser) {
  if (raiser.wants("softmax"))
    raiser.forEachAnchor([](Operation *op) { return kindOf(summand(op)) == Kind::Exp; },
                         [&](Operation *anchor) {
                           return llvm::any_of(
                               raiser.possibleResults(anchor, 6),
                               [&](Operation *root) { return raiseSoftmaxAt(raiser, root); });
                         });
}

} // namespace hlokit::raising
