#pragma once

#include "hlokit/raising/Formula.h"

namespace hlokit::raising {

using Samples = std::vector<double>;

/// The terms between some inputs and a result: a candidate for an operation, which can be tried on
/// probe inputs.
///
/// Samples are rows of `rowLength` numbers. A piece treats all elements of a row alike, so each
/// number can stand for an equal share of a row of the true length. A probe thus costs the same
/// whatever the shapes, and works on dynamic ones.
class Piece {
public:
  static constexpr size_t rowLength = 8;

  /// Nothing if `result` needs more than `inputs` and constants.
  static std::optional<Piece> between(Formula &formula, llvm::ArrayRef<Term *> inputs,
                                      Term *result);

  /// The same, with the converts around it if they give the result the type of the first input.
  static std::optional<Piece> withConverts(Formula &formula, llvm::ArrayRef<Term *> inputs,
                                           Term *result, Term *converted);

  Samples evaluate(llvm::ArrayRef<Samples> samples) const;

  bool hasReduction() const {
    return llvm::any_of(steps, [](Term *step) { return isReduction(step->kind); });
  }

  /// The relative error with which its constants may have been rounded.
  double roundoff() const;

  /// Whether it rounds to fewer bits than both its first input and its result have.
  bool losesPrecision() const;

  /// The inputs at which it might switch from one formula to another.
  Samples thresholds() const;

  llvm::SmallVector<Term *, 4> inputs;
  Term *result;
  /// How many elements of a true row each number of a probe stands for.
  double share = 1;

private:
  bool collect(Formula &formula, Term *term, size_t depth);

  /// Operands come before their users.
  llvm::SmallVector<Term *, 32> steps;
};

/// The largest difference, relative to `floor` plus the size of the expected number. Infinite if
/// one is NaN.
double largestError(llvm::ArrayRef<double> actual, llvm::ArrayRef<double> expected, double floor);

/// One row with no symmetry and a mean that is not 0, times each of `sizes`.
Samples probeRows(llvm::ArrayRef<double> sizes);

} // namespace hlokit::raising
