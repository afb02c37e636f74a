#pragma once

#include "hlokit/ir/Callees.h"
#include "hlokit/raising/Formula.h"

namespace hlokit::raising {

/// Whether a function is small and plain enough to be a part of one operation, as JAX's `@_where`
/// and `@_var` are.
bool isHelper(mlir::func::FuncOp function, Callees &callees);

/// Changes one function. While it lives, the ops of each helper that is called stand in the place
/// of the call, so that matches can cross it. Afterwards, the calls that none touched are back.
class Rewriter {
public:
  Rewriter(mlir::func::FuncOp function, Callees &callees,
           const llvm::DenseSet<mlir::Operation *> &helpers);
  ~Rewriter();

  /// Calls `raise` on each op that `isAnchor` accepts, in order. If it returns true and the op is
  /// still needed, as in a training step, it is called again with `isRetry`.
  void forEachAnchor(llvm::function_ref<bool(mlir::Operation *)> isAnchor,
                     llvm::function_ref<bool(mlir::Operation *, bool isRetry)> raise);

  /// Replaces `old` by a value of the ops that were just made before its op, and erases the ops
  /// that only it needed. An intermediate that is used elsewhere stays, and is computed twice.
  void replace(mlir::Value old, mlir::Value replacement);

  mlir::func::FuncOp calleeOf(mlir::Operation *op) const { return callees.calleeOf(op); }
  const Positions &positions() const { return order; }

private:
  struct OpenCall {
    mlir::func::CallOp call;
    llvm::SmallVector<mlir::Operation *> copies;
    llvm::SmallVector<mlir::Value> results;
    /// Its copies stay, and the call is gone.
    bool isInlined = false;
  };

  llvm::SmallVector<mlir::Value> copyBody(mlir::OpBuilder &builder, mlir::func::CallOp call,
                                          mlir::ValueRange operands, OpenCall &open);
  void keepCopies(OpenCall &open, llvm::SmallVectorImpl<mlir::Operation *> &maybeDead);
  void erase(mlir::Operation *op, llvm::SmallVectorImpl<mlir::Operation *> &maybeDead);
  void eraseDead(llvm::SmallVector<mlir::Operation *> maybeDead);

  mlir::func::FuncOp function;
  Callees &callees;
  /// Has just the ops that are alive.
  Positions order;
  std::deque<OpenCall> calls;
  llvm::DenseMap<mlir::Operation *, OpenCall *> callOfCopy;
};

} // namespace hlokit::raising
