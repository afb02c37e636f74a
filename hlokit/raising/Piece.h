#pragma once

#include "hlokit/raising/Formula.h"
#include "hlokit/raising/Probe.h"

namespace hlokit::raising {

/// The terms between some inputs and a result: a candidate for an operation.
class Piece {
public:
  static constexpr size_t rowLength = Probe::rowLength;

  /// Nothing if `result` needs more than `inputs` and constants.
  static std::optional<Piece> between(Formula &formula, llvm::ArrayRef<Term *> inputs,
                                      Term *result);

  /// The same, with the converts around it if they give the result the type of the first input.
  static std::optional<Piece> withConverts(Formula &formula, llvm::ArrayRef<Term *> inputs,
                                           Term *result, Term *converted);

  Probe probe() const;
  Samples evaluate(llvm::ArrayRef<Samples> samples) const { return probe().run(samples, {share}); }

  bool hasReduction() const {
    return llvm::any_of(steps, [](Term *step) { return isReduction(step->kind); });
  }

  /// The type in which a composite takes the first input: the result's if the piece only ever
  /// widens it to that, since kernels give the type that they get.
  mlir::Type operandType() const;

  /// The float type with the fewest digits among its input's and its steps'.
  mlir::FloatType coarsestType() const;

  /// Whether it passes through a type that holds neither its first input's numbers nor its
  /// result's.
  bool losesPrecision() const;

  llvm::SmallVector<Term *, 4> inputs;
  Term *result;
  /// Operands come before their users.
  llvm::SmallVector<Term *, 32> steps;
  /// How many elements of a true row each number of a probe stands for.
  double share = 1;

private:
  bool collect(Formula &formula, Term *term, size_t depth);
};

} // namespace hlokit::raising
