#pragma once

#include "hlokit/raising/TermWriter.h"

namespace hlokit::raising {

/// What an attention does between its first contraction and its softmax: it scales, caps and masks.
class Scores {
public:
  /// Follows `last` back to a contraction. If there is none that way, `isFound` is false; if there
  /// is one but the way is not an attention's, `objection` says why.
  Scores(Formula &formula, Term *last);

  bool isFound() const { return dot != nullptr; }

  unsigned narrowestBits() const;
  bool masksWith(Term *term) const;
  bool isMaskedOnlyBy(Term *condition) const;

  /// A factor that is not a constant cannot be an attribute, but it can go into the queries.
  bool canWeigh(mlir::Type queryType) const;
  mlir::Value weigh(TermWriter &writer, const Placed &queries) const;

  /// Makes the terms leave out those factors, and any that only repeats a mask.
  void skipFactors(TermWriter &writer) const;

  /// All masks as one of `index`, less the dimensions that it does not vary in.
  std::optional<Placed> makeMask(TermWriter &writer, const Index &index) const;

  /// Makes the terms use that mask. The contraction's inputs must be bound.
  void bindMask(TermWriter &writer, const Placed &mask) const;

  Term *dot = nullptr;
  double scale = 1, softcap = 0;
  llvm::StringRef objection;

private:
  struct Step {
    enum Effect { Keep, Scale, Weigh, Gate, Limit, Cap, Add, Subtract, Select, Unknown } effect;
    Term *term;
    /// Which operand is the scores.
    unsigned scores;
    /// The factor, the limit, or what a masked score becomes.
    double number = 0;

    bool isMask() const { return effect >= Add && effect <= Select; }
    Term *other() const { return term->operands[effect == Select ? 0 : 1 - scores]; }
  };

  bool follow(Term *term, int &budget);
  Step classify(Term *term, unsigned scores) const;
  void skip(TermWriter &writer, const Step &step) const;
  void interpret();
  bool isGateOfMask(const Step &gate) const;
  bool isBoolean() const;
  bool isSingleSum() const;
  mlir::Value mergeBoolean(TermWriter &writer, const Index &index) const;
  mlir::Value mergeAdditive(TermWriter &writer, const Index &index) const;

  Formula &formula;
  /// In program order; and those from the first mask to the last mask or factor.
  llvm::SmallVector<Step> steps, masking;
};

} // namespace hlokit::raising
