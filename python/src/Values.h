#pragma once

#include "hlokit/interpreter/Tensor.h"
#include "python/src/Module.h"
#include "llvm/Support/JSON.h"

#include <nanobind/nanobind.h>

// All of these need the GIL, and may throw.

namespace hlokit::python {

/// What `write` writes, as Python's own values.
nanobind::object fromJson(llvm::function_ref<void(llvm::json::OStream &)> write);

/// As hlokit::writeJson shows it.
nanobind::object toPython(mlir::Attribute attribute);

/// A NumPy array over the memory of a dense tensor, which it keeps alive. That memory may be a
/// constant of `context`.
nanobind::object toArray(const Tensor &tensor, bool isWritable, const Context &context);

/// A view of anything that NumPy takes as an array. Python's own numbers and lists have no type of
/// their own, and become `expected`. `what` names the value in an error.
Tensor toTensor(nanobind::handle value, mlir::Type expected, const llvm::Twine &what);

} // namespace hlokit::python
