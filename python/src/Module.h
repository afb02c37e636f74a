#pragma once

#include "hlokit/support/Constants.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <memory>
#include <nanobind/nanobind.h>
#include <stdexcept>

namespace hlokit::python {

/// Reaches Python as `hlokit.Error`.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A context with every dialect loaded. Modules and builders share it, and the last one frees it.
using Context = std::shared_ptr<mlir::MLIRContext>;
Context makeContext();

/// Runs `action` and throws an Error with the diagnostics of this thread if it fails; warnings
/// become Python warnings. Call it with the GIL held. MLIR is built without exceptions, so nothing
/// may be thrown through its frames.
void check(mlir::MLIRContext &context, llvm::function_ref<mlir::LogicalResult()> action);

/// Like `check`, with the GIL released while `action` runs.
void checkWithoutGil(mlir::MLIRContext &context, llvm::function_ref<mlir::LogicalResult()> action);

/// A verified program that never changes: `hlokit._core.Module`, which `hlokit.Module(core)` wraps.
struct Module {
  /// `op` must be finished, since its constants are looked for here.
  Module(Context context, mlir::OwningOpRef<mlir::ModuleOp> op);
  Module(Module &&) = default;
  ~Module();

  Context context;
  mlir::OwningOpRef<mlir::ModuleOp> op;
  /// The large ones that transforms made, which go with the last module that uses them.
  std::vector<Keeper> constants;
};

/// What `change` makes of a copy, without the GIL. Throws as `check` does.
Module changedCopy(const Module &module,
                   llvm::function_ref<mlir::LogicalResult(mlir::ModuleOp)> change);

void bindModule(nanobind::module_ &core);
void bindRaising(nanobind::module_ &core);
void bindPlan(nanobind::module_ &core);
void bindCompare(nanobind::module_ &core);
void bindBuilder(nanobind::module_ &core);

} // namespace hlokit::python
