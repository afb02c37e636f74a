#pragma once

#include "hlokit/raising/Piece.h"
#include "hlokit/raising/Rewriter.h"
#include "hlokit/raising/TermWriter.h"
#include "llvm/ADT/StringSet.h"

namespace hlokit::raising {

/// The operations that can be raised, without their namespace `hlokit`.
constexpr llvm::StringLiteral operationNames[] = {"gelu",       "silu", "softmax",  "rms_norm",
                                                  "layer_norm", "rope", "attention"};

struct RaiseOptions {
  llvm::StringSet<> operations;
  bool explain = false;
  /// The names that a profile gives to what was raised.
  llvm::StringSet<> renamed = {};

  /// Whether the composite is one whole operation, with nothing more to raise inside it.
  bool isRaised(mlir::stablehlo::CompositeOp op) const;
};

/// What the matchers of one function share.
class Raiser {
public:
  Raiser(Rewriter &rewriter, Outliner &outliner, const RaiseOptions &options)
      : rewriter(rewriter), outliner(outliner), options(options) {}

  bool wants(llvm::StringRef operation) const { return options.operations.contains(operation); }

  /// Tries `raise` at each anchor, and explains the nearest miss of those where it fails.
  void forEachAnchor(llvm::function_ref<bool(mlir::Operation *)> isAnchor,
                     llvm::function_ref<bool(mlir::Operation *)> raise);

  /// Notes why a candidate is not `operation`. Returns false, for the matcher to pass on.
  bool refuse(llvm::StringRef operation, const llvm::Twine &reason, double distance = 0);

  mlir::func::FuncOp calleeOf(mlir::Operation *op) const { return rewriter.calleeOf(op); }

  Formula newFormula() const { return Formula(rewriter.positions()); }

  /// The ops a little after `anchor` that may end an operation which holds it, the latest first.
  llvm::SmallVector<mlir::Operation *> possibleResults(mlir::Operation *anchor, int maxSteps) const;

  /// Replaces `old` by the tensor that `make` writes just before it. The transposes and reshapes
  /// that follow `old` are folded into the way there.
  void replace(Formula &formula, Placed old, llvm::function_ref<Placed(TermWriter &)> make);

  /// `hlokit.<operation>`, which is explained as raised at `location`.
  CompositeInfo announce(llvm::StringRef operation, llvm::ArrayRef<mlir::NamedAttribute> attributes,
                         mlir::Location location) const;

private:
  Rewriter &rewriter;
  Outliner &outliner;
  const RaiseOptions &options;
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

void raiseActivations(Raiser &raiser);
void raiseNorms(Raiser &raiser);
void raiseRopes(Raiser &raiser);
void raiseMaskedSoftmaxes(Raiser &raiser);
void raiseAttentions(Raiser &raiser);
void raiseSoftmaxes(Raiser &raiser);

} // namespace hlokit::raising
