#pragma once

#include "hlokit/raising/attention/Scores.h"

namespace hlokit::raising {

/// A select after an attention's softmax that gives zeros to rows which see no key, and changes
/// nothing else.
struct EmptyRowGuard {
  /// What a program asks.
  enum Test {
    /// `where(mask, weights, 0)`
    KeyIsSeen,
    /// `where(any(mask), weights or result, 0)`
    AnyKeyIsSeen,
    /// `where(all(scores == -inf), 0, weights)`
    AnyScoreIsAboveInfinity
  };

  /// What `term` passes on, if it is a select between that and 0; otherwise null.
  static Term *guardedBy(Formula &formula, Term *term);

  /// Nothing unless `select`, which `guardedBy` accepts, is such a guard for a softmax of `logits`.
  static std::optional<EmptyRowGuard> match(Formula &formula, Term *select, const Scores &scores,
                                            Term *logits);

  /// Whether it zeroes just the rows that `zero_empty_rows` does. With a bias of -infinity or a
  /// finite masked score, a mask alone does not tell which those are.
  bool isAttribute(const Scores &scores) const;

  Term *select;
  Test test;
};

/// `x` in the rows where `seen` is true for any of `keys`, and zeros in the others.
mlir::Value keepRowsThatSee(TermWriter &writer, const Axes &axes, const Placed &x,
                            const Placed &seen, llvm::ArrayRef<Axis> keys);

} // namespace hlokit::raising
