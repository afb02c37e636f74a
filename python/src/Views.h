#pragma once

#include "python/src/Module.h"

namespace hlokit::python {

/// Makes read-only views of one module's ops and values. Each holds this, which holds the module.
/// Use it with the GIL.
class Viewer : public std::enable_shared_from_this<Viewer> {
public:
  explicit Viewer(nanobind::pointer_and_handle<Module> module)
      : module(*module.p), keeper(nanobind::borrow(module.h)) {}

  /// An `hlokit.Op`.
  nanobind::object view(mlir::Operation *op);
  /// Counts in the order of the program's text.
  size_t positionOf(mlir::Operation *op);

  const Module &module;

private:
  nanobind::object keeper;
  llvm::DenseMap<mlir::Operation *, size_t> positions;
};

void bindViews(nanobind::module_ &core);
void bindRewriting(nanobind::module_ &core);

} // namespace hlokit::python
