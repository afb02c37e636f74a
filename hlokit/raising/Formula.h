#pragma once

#include "hlokit/raising/Axes.h"
#include "hlokit/raising/Facts.h"

#include <deque>

namespace hlokit::raising {

/// A value that is not made by a layout op, at the axes where a formula reads it.
struct Term : Placed {
  Kind kind;
  /// Null for an argument, and for a constant that is not the program's.
  mlir::Operation *op;
  int64_t position;
  double constant = 0;
  /// The results of layout ops through which it was reached.
  llvm::SmallVector<Placed, 1> views = {};

  /// Empty until Formula::open. The op reads each operand at the matching index.
  llvm::SmallVector<Term *, 3> operands = {};
  llvm::SmallVector<Index, 2> operandIndices = {};

  mlir::Type type() const { return mlir::cast<mlir::ShapedType>(value.getType()).getElementType(); }
  unsigned bits() const { return type().getIntOrFloatBitWidth(); }
};

/// The arithmetic behind a value, with layout ops and constant expressions taken out. It is read
/// from the program as far as it is asked for.
class Formula {
public:
  /// No operation has more terms than this, which keeps each attempt at a match short.
  static constexpr size_t maxTerms = 200;

  explicit Formula(const Facts &facts) : facts(facts) {}

  Term *lift(Placed placed);

  /// The result of `op`, with new axes.
  Term *liftResult(mlir::Operation *op);

  /// Lifts the operands. A reduction is read as one over the axes of `frame` that it lacks, and
  /// turns opaque unless those are the same for all reductions.
  llvm::ArrayRef<Term *> open(Term *term);

  /// Lifts the operands of a `dot_general` with new axes to contract, and returns those.
  std::optional<AxisList> openDot(Term *term);

  /// A term through which alone `result` depends on anything but constants.
  struct Cut {
    Term *input;
    /// How many lie between the two.
    int reductions;
  };
  /// The nearest few that have all axes of `frame`: those with the most reductions first, and of
  /// these the nearest.
  llvm::SmallVector<Cut> cuts(Term *result);

  /// What a widening convert reads, or null for any other term.
  Term *beforeWidening(Term *term);
  Term *beforeAllWidening(Term *term);

  /// The first term of `type` in the widening converts that end in `term`; null if there is none.
  Term *widenedFrom(Term *term, mlir::Type type);

  /// The narrowing convert that is the only use of `term`, or else `term`.
  Term *narrowedTo(Term *term);

  /// Terms that the program does not have: an open one with another operand, and the number 1 in
  /// the type of `like`.
  Term *withOperand(Term *term, unsigned number, Term *operand);
  Term *one(Term *like);

  const Facts &facts;
  Axes axes;
  /// All axes of the operation that is being matched, and those that it reduces.
  AxisList frame, rowAxes;

private:
  bool openReduction(Term *term);
  bool readOperands(Term *term, const Factors &factors, llvm::ArrayRef<Axis> reduced);
  bool takeAsRow(const AxisList &list);
  void addOperand(Term *term, Index index);

  std::deque<Term> terms;
  llvm::SmallDenseMap<mlir::Value, llvm::SmallVector<Term *, 1>, 64> termsOfValue;
};

} // namespace hlokit::raising
