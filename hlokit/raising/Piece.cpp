#include "hlokit/raising/Piece.h"

#include <cmath>

using namespace mlir;

namespace hlokit::raising {

bool Piece::collect(Formula &formula, Term *term, size_t depth) {
  if (llvm::is_contained(inputs, term) || llvm::is_contained(steps, term))
    return true;
  if (steps.size() + depth > Formula::maxTerms ||
      (term->kind != Kind::Constant && formula.open(term).empty()))
    return false;
  for (Term *operand : term->operands)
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

Samples Piece::evaluate(ArrayRef<Samples> samples) const {
  size_t count = samples[0].size();
  std::vector<double> storage(steps.size() * count);
  llvm::SmallDenseMap<Term *, const double *, 32> values;
  for (auto [input, numbers] : llvm::zip(inputs, samples))
    values[input] = numbers.data();

  for (auto [number, step] : llvm::enumerate(steps)) {
    double *out = &storage[number * count];
    values[step] = out;
    const double *in[3] = {out, out, out};
    for (auto [operand, numbers] : llvm::zip(step->operands, in))
      numbers = values[operand];

    if (step->kind == Kind::Constant) {
      std::fill_n(out, count, step->constant);
    } else if (isPointwise(step->kind)) {
      for (size_t i = 0; i < count; ++i)
        out[i] = apply(step->kind, step->op, in[0][i], in[1][i], in[2][i]);
    } else {
      for (size_t row = 0; row < count; row += rowLength) {
        double total = step->kind == Kind::Dot ? 0 : in[1][row];
        for (size_t i = row; i < row + rowLength; ++i)
          total = step->kind == Kind::Largest    ? std::max(total, in[0][i])
                  : step->kind == Kind::Smallest ? std::min(total, in[0][i])
                  : step->kind == Kind::Sum      ? total + share * in[0][i]
                                                 : total + share * in[0][i] * in[1][i];
        std::fill_n(out + row, rowLength, total);
      }
    }
  }
  return Samples(storage.end() - count, storage.end());
}

double Piece::roundoff() const {
  unsigned digits = 24;
  for (Term *step : steps)
    if (auto type = dyn_cast<FloatType>(step->type()); type && step->kind == Kind::Constant)
      digits = std::min(digits, type.getFPMantissaWidth());
  return std::exp2(-double(digits));
}

bool Piece::losesPrecision() const {
  unsigned bits = std::min(inputs[0]->bits(), result->bits());
  return llvm::any_of(
      steps, [&](Term *step) { return isa<FloatType>(step->type()) && step->bits() < bits; });
}

Samples Piece::thresholds() const {
  Samples found;
  for (Term *step : steps)
    if (step->kind >= Kind::Maximum && step->kind <= Kind::Compare)
      for (Term *operand : step->operands)
        if (operand->kind == Kind::Constant && std::isfinite(operand->constant))
          for (double factor : {1.0, -1.0, 3.0, -3.0})
            found.push_back(factor * operand->constant);
  return found;
}

double largestError(ArrayRef<double> actual, ArrayRef<double> expected, double floor) {
  double largest = 0;
  for (auto [got, wanted] : llvm::zip(actual, expected)) {
    double error = std::abs(got - wanted) / (floor + std::abs(wanted));
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

Samples probeRows(ArrayRef<double> sizes) {
  constexpr double row[Piece::rowLength] = {0.83, -0.41, 1.0, 0.0, 0.17, -0.96, 0.62, 0.55};
  Samples rows;
  for (double size : sizes)
    for (double number : row)
      rows.push_back(size * number);
  return rows;
}

} // namespace hlokit::raising
