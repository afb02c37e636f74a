#pragma once

#include "hlokit/raising/Piece.h"
#include "hlokit/raising/Raise.h"
#include "hlokit/raising/Rewriter.h"
#include "hlokit/raising/TermWriter.h"

namespace hlokit::raising {

class Judge;

/// What the matchers of the catalogue's operations share within one function.
class Raiser {
public:
  Raiser(Rewriter &rewriter, Judge &judge, const RaiseOptions &options)
      : judge(judge), rewriter(rewriter), options(options) {}

  bool wants(llvm::StringRef operation) const { return options.operations.contains(operation); }

  /// Tries `raise` at each anchor in turn, and explains the nearest miss of those where it fails.
  /// An anchor that is still needed after a match, as in a training step, is tried again.
  void forEachAnchor(llvm::function_ref<bool(mlir::Operation *)> isAnchor,
                     llvm::function_ref<bool(mlir::Operation *)> raise);
  void forEachAnchor(llvm::ArrayRef<mlir::Operation *> anchors,
                     llvm::function_ref<bool(mlir::Operation *)> isAnchor,
                     llvm::function_ref<bool(mlir::Operation *)> raise);

  /// Notes why a candidate is not `operation`. Returns false, for the matcher to pass on.
  bool refuse(llvm::StringRef operation, const llvm::Twine &reason, double distance = 0);

  const Rewriter &view() const { return rewriter; }
  const Facts &facts() const { return rewriter.facts(); }
  mlir::func::FuncOp calleeOf(mlir::Operation *op) const { return rewriter.calleeOf(op); }
  Formula newFormula() const { return Formula(facts()); }

  /// The ops a little after `anchor` that may end an operation which holds it, the latest first.
  llvm::SmallVector<mlir::Operation *> possibleResults(mlir::Operation *anchor, int maxSteps) const;

  /// The last of the transposes and reshapes that follow a value and can be folded into its making.
  Placed afterLayoutOps(Axes &axes, Placed placed) const;

  /// Replaces `old` by the tensor that `make` writes just before it. If that cannot be done,
  /// nothing changes, and it is a miss of the operation that was last announced.
  bool replace(Formula &formula, const Placed &old, llvm::function_ref<Placed(TermWriter &)> make);
  /// The same for several values, with ops that go just before `position`.
  bool replace(llvm::ArrayRef<mlir::Value> old, mlir::Operation *position, Rewriter::Write write);

  /// `hlokit.<operation>`, which is explained as raised at `location` once it is in the program.
  CompositeInfo announce(llvm::StringRef operation, llvm::ArrayRef<mlir::NamedAttribute> attributes,
                         mlir::Location location);

  Judge &judge;

private:
  Rewriter &rewriter;
  const RaiseOptions &options;
  llvm::SmallVector<std::pair<CompositeInfo, mlir::Location>, 2> announced;
  int64_t replacements = 0;
  std::string nearestMiss;
  double nearestDistance = 0;
};

/// A composite of one operand, `x`, for a piece of one input.
mlir::Value emitUnary(TermWriter &writer, const CompositeInfo &info, const Piece &piece,
                      mlir::Value x);

/// The softmax that ends in `result`, or in `converted`, which is it or a convert of it. Sets the
/// formula's `rowAxes`.
std::optional<Piece> matchSoftmax(Raiser &raiser, Formula &formula, Term *result, Term *converted);
CompositeInfo announceSoftmax(Raiser &raiser, Formula &formula, const Piece &softmax);

/// The dimension along which `op` is a softmax, if it is a composite or a call that computes one,
/// whatever its name. Looks `depth` functions deep.
std::optional<int64_t> softmaxDimension(Raiser &raiser, mlir::Operation *op, int depth = 4);

/// A sum of exponentials may belong to an attention, so it waits until those are raised.
enum class Sums { OfExponentials, OfOthers };

void raiseElementwiseOperations(Raiser &raiser);
void raiseRowOperations(Raiser &raiser, Sums sums);
void raiseRopes(Raiser &raiser);
void raiseMaskedSoftmaxes(Raiser &raiser);
void raiseAttentions(Raiser &raiser);
void raiseQuantization(Raiser &raiser);
void raiseStructuralOperations(Raiser &raiser);

} // namespace hlokit::raising
