#pragma once

#include "mlir/IR/Operation.h"

namespace hlokit {

/// A change of types throughout a program that leaves the bits of each value as they are.
struct TypeChange {
  /// The new type, or the same one. Tuples, futures and functions are taken apart first.
  llvm::function_ref<mlir::Type(mlir::Type)> map;
  /// Whether an op must keep its types, as one whose meaning is not known must.
  llvm::function_ref<bool(mlir::Operation *)> keepsTypes;
};

/// Changes the types of values, constants and functions inside `root`, and its own if it is a
/// function. Ops that would compute something else under the new types must be gone by then.
///
/// Casts that become identities are erased, and casts are put around the ops that keep their types.
/// A composite whose types change becomes a call, since its name stands for the old ones.
void changeTypes(mlir::Operation *root, TypeChange change);

/// A custom call other than an identity, or an op of an unknown dialect or of those for tests.
bool hasOpaqueMeaning(mlir::Operation *op);

} // namespace hlokit
