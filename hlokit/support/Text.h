#pragma once

#include "mlir/IR/Types.h"

// Text from users and their programs, made fit for messages, JSON and drawings.

namespace hlokit {

/// With a replacement character for each byte that is not UTF-8.
std::string validText(llvm::StringRef text);

/// Valid UTF-8 on one line, cut to about `most` bytes.
std::string printable(llvm::StringRef text, size_t most = 200);

/// Such as "2x16xf32" for a tensor.
std::string shortType(mlir::Type type);

} // namespace hlokit
