#pragma once

#include "hlokit/ir/Callees.h"
#include "hlokit/raising/Facts.h"

#include <deque>

namespace hlokit::raising {

/// Which functions a match may cross.
enum class Crossing {
  /// Those that are small and plain enough to be a part of one operation, as JAX's `@_where` is.
  Helpers,
  /// Any of a few thousand ops.
  Functions
};

bool canCross(mlir::func::FuncOp function, Callees &callees, Crossing crossing);

/// As an export's entry does. No match can reach out of such a call, so the callee is not copied.
bool onlyWrapsLargeCallee(mlir::Operation *call, mlir::func::FuncOp callee);

/// Copies the ops of the callee, and of the functions that it calls, to just before `call`. Gives
/// the values that stand for its results.
llvm::SmallVector<mlir::Value> copyCallee(mlir::func::CallOp call, Callees &callees,
                                          llvm::SmallVectorImpl<mlir::Operation *> &copies);

/// Lets the ops of called functions stand in the place of their calls, so that matches can cross
/// them. Each call stays in its block, unused, until it is either inlined or closed again.
class OpenCalls {
public:
  void open(llvm::ArrayRef<mlir::func::CallOp> candidates, Callees &callees,
            const llvm::DenseSet<mlir::Operation *> &crossed);

  /// Of the open calls and their copies.
  size_t opCount() const { return owners.size(); }

  /// The open call that `op` is, or that it was copied for; null if there is none.
  mlir::Operation *callOf(mlir::Operation *op) const;

  /// Keeps the copies of the call of `op`, if it has one. Appends them and the unused call.
  void keepCopies(mlir::Operation *op, llvm::SmallVectorImpl<mlir::Operation *> &maybeDead);

  /// Puts back each call whose copies no match has touched, and keeps the copies of the others.
  void close(Facts &facts, llvm::SmallVectorImpl<mlir::Operation *> &maybeDead);

private:
  struct Call {
    mlir::func::CallOp op;
    llvm::SmallVector<mlir::Operation *> copies = {};
    /// Null where the function returns an argument: uses of that could not be told from the
    /// operand's, so they stay with the call.
    llvm::SmallVector<mlir::Value> results = {};
    /// The result and the operand, for each of those.
    llvm::SmallVector<std::pair<unsigned, unsigned>, 0> passedThrough = {};
    bool isOpen = true;
  };

  std::deque<Call> calls;
  llvm::DenseMap<mlir::Operation *, Call *> owners;
};

} // namespace hlokit::raising
