#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/JSON.h"

// Parts of a program as people and scripts read them.

namespace hlokit {

/// Numbers, booleans, strings, lists and dictionaries as themselves, small tensors as nested lists,
/// and anything else as its text. Infinity is 1e999, and NaN is null.
void writeJson(mlir::Attribute attribute, llvm::json::OStream &json);

/// `{name, inputs, outputs}`, where each input and output is `{name, type, shape, dtype}`, with
/// `sharding` if it has one.
void writeSignature(mlir::func::FuncOp function, llvm::json::OStream &json);

} // namespace hlokit
