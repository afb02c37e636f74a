// Softmax: any arithmetic on one value, with reductions along one dimension, that gives its
// numbers.

#include "hlokit/raising/Raiser.h"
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

/// Whether `masked`, of x and a mask, and `plain`, of x with the mask applied, are its softmax.
bool agreeUnderMask(const Piece &masked, const Piece &plain) {
  Samples x = probeRows({1, -3, 40, 300}), mask, hidden;
  for (auto [i, number] : llvm::enumerate(x)) {
    mask.push_back(i % 3 != 2);
    hidden.push_back(mask.back() != 0 ? number : -INFINITY);
  }
  Samples expected = softmaxOf(hidden, plain.share);
  return largestError(masked.evaluate({x, mask}), expected, 1e-12) <= tolerance &&
         largestError(plain.evaluate(hidden), expected, 1e-12) <= tolerance;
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

Operation *sourceOf(Value value) {
  Operation *source = value.getDefiningOp();
  for (int steps = 0; steps < 8 && (isLayout(source) || kindOf(source) == Kind::Convert); ++steps)
    source = source->getOperand(0).getDefiningOp();
  return source;
}

/// What a sum adds up, or null for any other op.
Operation *summand(Operation *op) {
  return isa<stablehlo::ReduceOp>(op) && kindOf(op) == Kind::Sum ? sourceOf(op->getOperand(0))
                                                                 : nullptr;
}

} // namespace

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
