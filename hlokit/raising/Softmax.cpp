// The softmax as an attention needs it: sought from its result, or inside a function.

#include "hlokit/raising/Softmax.h"

#include "hlokit/raising/formulas/Match.h"

using namespace mlir;

namespace hlokit::raising {
namespace {

std::optional<int64_t> soleDimension(Formula &formula, const Index &index) {
  auto dimensions = formula.axes.dimensionsOf(index, formula.rowAxes);
  return dimensions && dimensions->size() == 1 ? std::optional(dimensions->front()) : std::nullopt;
}

bool isSoftmax(Raiser &raiser, Formula &formula, const Piece &piece) {
  const Verdict &verdict = raiser.judge.verdictOn(piece);
  return !verdict.readings.empty() && verdict.readings[0].spec->name == "softmax" &&
         soleDimension(formula, piece.result->index) && !piece.losesPrecision();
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
  for (auto [x, reductions] : formula.cuts(result))
    if (reductions != 0)
      if (std::optional<Piece> piece = Piece::withConverts(formula, x, result, converted);
          piece && isSoftmax(raiser, formula, *piece))
        return piece;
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
      !stablehlo::isTensorOf(op->getResult(0).getType(), stablehlo::Elements::Float) ||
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

  std::optional<int64_t> dimension;
  raiser.view().read(function, [&](const Facts &facts) {
    Formula formula(facts);
    Index index = formula.axes.add(shapeOf(x));
    formula.frame = formula.axes.leaves(index);
    Term *result = formula.lift({function.front().back().getOperand(0), index});
    std::optional<Piece> piece = Piece::between(formula, formula.lift({x, index}), result);
    if (piece && isSoftmax(raiser, formula, *piece))
      dimension = soleDimension(formula, index);
  });
  return dimension;
}

} // namespace hlokit::raising
