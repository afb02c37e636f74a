#include "hlokit/raising/Piece.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {
namespace {

/// Adds the steps of one term, and gives the one that has its value.
unsigned spellOut(Probe &probe, Term *term, std::array<unsigned, 3> operands, double length) {
  using enum Kind;
  auto [a, b, c] = operands;
  bool isDouble = term->type().isF64();
  auto step = [&](Kind kind, unsigned first, unsigned second = 0) {
    return probe.add({.kind = kind, .operands = {first, second, 0}, .isDouble = isDouble});
  };
  auto number = [&](double value) {
    return probe.add({.kind = Constant, .constant = value, .isDouble = isDouble});
  };
  auto mean = [&](unsigned value) {
    unsigned total = step(Sum, value);
    return step(Divide, total, number(length));
  };
  switch (term->kind) {
  case Constant:
    return number(term->constant);
  case Convert:
    return a;
  case Square:
    return step(Multiply, a, a);
  case Fma:
    return step(Add, step(Multiply, a, b), c);
  case Clamp:
    return step(Minimum, step(Maximum, b, a), c);
  case Sum:
    return step(Add, step(Sum, a), b);
  case Largest:
    return step(Maximum, step(Largest, a), b);
  case Smallest:
    return step(Minimum, step(Smallest, a), b);
  case Dot:
    return step(Sum, step(Multiply, a, b));
  case Standardize: {
    auto op = cast<stablehlo::BatchNormTrainingOp>(term->op);
    unsigned centered = step(Subtract, a, mean(a));
    unsigned variance = mean(step(Multiply, centered, centered));
    unsigned root = step(Sqrt, step(Add, variance, number(op.getEpsilon().convertToDouble())));
    return step(Add, step(Multiply, step(Divide, centered, root), b), c);
  }
  case Compare:
    return probe.add({.kind = Compare,
                      .operands = operands,
                      .direction = cast<stablehlo::CompareOp>(term->op).getComparisonDirection()});
  default:
    return probe.add({.kind = term->kind, .operands = operands, .isDouble = isDouble});
  }
}

} // namespace

bool Piece::collect(Formula &formula, Term *term, size_t depth) {
  if (llvm::is_contained(inputs, term) || llvm::is_contained(steps, term))
    return true;
  if (steps.size() + depth > Formula::maxTerms ||
      (term->kind != Kind::Constant && formula.open(term).empty()))
    return false;
  for (Term *operand : term->kind == Kind::Constant ? ArrayRef<Term *>() : ArrayRef(term->operands))
    if (!collect(formula, operand, depth + 1))
      return false;
  steps.push_back(term);
  return true;
}

std::optional<Piece> Piece::between(Formula &formula, ArrayRef<Term *> inputs, Term *result) {
  Piece piece;
  piece.inputs.assign(inputs);
  piece.result = result;
  if (!piece.collect(formula, result, 0) || piece.steps.empty())
    return std::nullopt;
  // For a row of unknown length, any share will do that no constant of a program makes up for.
  int64_t length = formula.axes.size(formula.rowAxes);
  piece.share = ShapedType::isDynamic(length) ? M_E : double(length) / rowLength;
  return piece;
}

std::optional<Piece> Piece::withConverts(Formula &formula, ArrayRef<Term *> inputs, Term *result,
                                         Term *converted) {
  SmallVector<Term *> sources(inputs);
  if (formula.widenedFrom(inputs[0], converted->type()))
    result = converted;
  for (Term *&source : sources)
    if (Term *narrow = formula.widenedFrom(source, result->type()))
      source = narrow;
  return between(formula, sources, result);
}

Probe Piece::probe() const {
  Probe probe;
  llvm::SmallDenseMap<Term *, unsigned, 32> numbers;
  for (auto [number, input] : llvm::enumerate(inputs))
    numbers[input] = probe.add(
        {.kind = Kind::Opaque, .constant = double(number), .isDouble = input->type().isF64()});
  for (Term *step : steps) {
    std::array<unsigned, 3> operands = {};
    for (auto [number, operand] : llvm::zip(operands, step->operands))
      number = numbers.lookup(operand);
    numbers[step] = spellOut(probe, step, operands, share * rowLength);
  }
  // The result is the last step, even if it only converts.
  if (numbers[result] + 1 != probe.steps.size())
    probe.add(Probe::Step(probe.steps[numbers[result]]));
  return probe;
}

Type Piece::operandType() const {
  bool isOnlyWidened = inputs[0]->bits() < result->bits() &&
                       llvm::all_of(
                           steps,
                           [&](Term *step) {
                             return !llvm::is_contained(step->operands, inputs[0]) ||
                                    (step->kind == Kind::Convert && step->type() == result->type());
                           });
  return (isOnlyWidened ? result : inputs[0])->type();
}

FloatType Piece::coarsestType() const {
  auto coarsest = cast<FloatType>(inputs[0]->type());
  for (Term *step : steps)
    if (auto type = dyn_cast<FloatType>(step->type());
        type && type.getFPMantissaWidth() < coarsest.getFPMantissaWidth())
      coarsest = type;
  return coarsest;
}

bool Piece::losesPrecision() const {
  return llvm::any_of(steps, [&](Term *step) {
    auto holds = [&](Term *end) {
      return step->type() == end->type() || step->bits() > end->bits();
    };
    return isa<FloatType>(step->type()) && !holds(inputs[0]) && !holds(result);
  });
}

} // namespace hlokit::raising
