#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/JSON.h"

// Parts of a program as people and scripts read them.

namespace hlokit {

/// With a replacement character for each byte that is not UTF-8.
std::string validText(llvm::StringRef text);

/// Valid UTF-8 on one line, cut to about `most` bytes.
std::string printable(llvm::StringRef text, size_t most = 200);

/// Such as "2x16xf32" for a tensor.
std::string shortType(mlir::Type type);

/// The name that the exporter gave an argument or a result, if any.
llvm::StringRef argumentName(mlir::func::FuncOp function, unsigned index);
llvm::StringRef resultName(mlir::func::FuncOp function, unsigned index);

/// Numbers, booleans, strings, lists and dictionaries as themselves, small tensors as nested lists,
/// and anything else as its text. Infinity is 1e999, and NaN is null.
void writeJson(mlir::Attribute attribute, llvm::json::OStream &json);

/// `{name, inputs, outputs}`, where each input and output is `{name, type, shape, dtype}`.
void writeSignature(mlir::func::FuncOp function, llvm::json::OStream &json);

} // namespace hlokit
