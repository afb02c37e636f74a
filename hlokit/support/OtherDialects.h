#pragma once

#include "mlir/IR/Operation.h"
#include "mlir/Pass/Pass.h"

// Producers leave attributes of their own dialects on a program, and those can be carried as text.
// MLIR has one switch for such attributes and for ops, whose meaning no pass could know.

namespace hlokit {

/// Whether `text` may hold an attribute of a dialect that the context does not know.
bool mayHoldOtherAttributes(llvm::StringRef text, mlir::MLIRContext *context);

/// Reports the first op of an unknown dialect.
mlir::LogicalResult refuseOtherOps(mlir::Operation *root);

/// The same as a pass, for a driver that does its own parsing.
std::unique_ptr<mlir::Pass> createRefuseOtherOpsPass();

/// Removes those attributes, for a reader that would stop at them.
void dropOtherAttributes(mlir::Operation *root);

/// While it lives, the context can parse the attributes in `text`.
class OtherAttributes {
public:
  OtherAttributes(llvm::StringRef text, mlir::MLIRContext *context);
  OtherAttributes(const OtherAttributes &) = delete;
  ~OtherAttributes();

  /// Whether the parser will also let through ops that it would have refused.
  bool letsOpsThrough() const { return relaxed; }

private:
  mlir::MLIRContext *relaxed = nullptr;
};

} // namespace hlokit
