#pragma once

#include "hlokit/interpreter/ops/Process.h"

// How the processes of a group bring their tensors together. `line` has the kind and the channel of
// their mailboxes.

namespace hlokit {

/// What a process knows once its group has met.
struct Meeting {
  /// For each tensor, that of each member in turn. Empty for a process in no group.
  llvm::SmallVector<Tensors, 1> operands;
  int64_t position = 0;
};

void sendTo(Process &process, Mailbox line, int64_t target, llvm::ArrayRef<Tensor> tensors);

/// The tensors of another process, which may run another program, but must be like `own`.
Tensors receiveAlike(Process &process, Mailbox line, int64_t source, llvm::ArrayRef<Tensor> own);

/// Each member gets the tensors of all.
Meeting meet(Process &process, Mailbox line, llvm::ArrayRef<int64_t> group,
             llvm::ArrayRef<Tensor> own);

/// For what is the same to all members: the first gets their tensors, and shares what it makes.
Tensors onceForGroup(Process &process, Mailbox line, llvm::ArrayRef<int64_t> group,
                     llvm::ArrayRef<Tensor> own, llvm::function_ref<Tensors(const Meeting &)> make);

/// Of tensors of one shape.
Tensor concatenateAlike(llvm::ArrayRef<Tensor> parts, int64_t dimension);
Tensor combineAll(Reducer reducer, llvm::ArrayRef<Tensor> terms);

} // namespace hlokit
