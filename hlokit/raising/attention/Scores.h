#pragma once

#include "hlokit/raising/TermWriter.h"

namespace hlokit::raising {

/// Holds where its term is not 0, or else where it is.
struct Condition {
  Term *term = nullptr;
  bool isNegated = false;

  bool operator==(const Condition &) const = default;
};

/// The same condition, with no `not` and no `and` with true around its term.
Condition simplified(Formula &formula, Condition condition);

/// What an attention does between its first contraction and its softmax, read as the definition has
/// it: scale, cap, add a bias, and give hidden keys one score.
///
/// The steps may come in any order that amounts to this. Whatever follows a bias is done to the
/// bias too, and whatever follows a mask to the score of hidden keys:
///
///   where(seen, s + b, -1e4) / 2    is    scale 0.5, bias b / 2, masked_score -5000
class Scores {
public:
  /// Follows `last` back to a contraction. If there is none that way, `dot` is null; if there is
  /// one but the way is not an attention's, `objection` says why.
  Scores(Formula &formula, Term *last);

  /// The terms that the scores pass through.
  llvm::SmallVector<Term *> path() const;
  bool hasBias() const { return biasStep != nullptr; }

  /// Whether hidden keys get no weight beside any key that is seen.
  bool hidesFully() const;

  /// For masks that are known to hide nothing.
  void dropMasks();

  /// A factor that is not a constant cannot be an attribute, but it can go into the queries.
  bool canWeigh(mlir::Type queryType) const;
  mlir::Value weigh(TermWriter &writer, const Placed &queries) const;

  /// All masks, or all biases, as one tensor of `index` less the dimensions that none varies in.
  Placed mergeMasks(TermWriter &writer, const Index &index) const;
  Placed mergeBiases(TermWriter &writer, const Index &index) const;

  /// Makes the steps use those two, and leave out the factors that went into the queries. The
  /// contraction's inputs must be bound.
  void bindSteps(TermWriter &writer, const Placed &mask, const Placed &bias) const;

  Term *dot = nullptr;
  double scale = 1, softcap = 0, maskedScore = -INFINITY;
  /// A key is seen where all of them hold.
  llvm::SmallVector<Condition, 2> masks;
  llvm::StringRef objection;

private:
  struct Step {
    /// A `Gate` multiplies by zeros and ones, and the `Fill` after it lowers the zeros.
    enum Effect { Keep, Scale, Weigh, Limit, Cap, Bias, Hide, Gate, Fill, Unknown } effect;
    Term *term;
    /// Which operand is the scores.
    unsigned scores;
    /// The factor, the nearer limit, or the score that `Hide` and `Gate` give.
    double number = 0;
    /// The score of a hidden key after this step, once there is a mask.
    std::optional<double> hidden = std::nullopt;

    Term *other() const { return term->operands[effect == Hide ? 3 - scores : scores == 0]; }
  };

  bool follow(Term *term, int &budget);
  Step classify(Term *term, unsigned scores) const;
  void readGate(Step &gate);
  llvm::StringRef interpret();
  llvm::StringRef readMask(const Step &step, std::optional<double> hidden);
  mlir::Type biasType() const;

  Formula &formula;
  /// In program order.
  llvm::SmallVector<Step, 8> steps;
  /// The steps after which the decomposition adds the merged bias, and applies the merged mask.
  const Step *biasStep = nullptr, *maskStep = nullptr;
};

} // namespace hlokit::raising
