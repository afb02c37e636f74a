#pragma once

#include "mlir/IR/Types.h"

// The layout of a constant's elements.

namespace hlokit {

/// Packs bytes that each hold a boolean, lowest bit first.
std::string packBooleans(llvm::StringRef bytes);

/// Zero unless a dense constant can hold the type. Booleans count as a byte.
uint64_t bytesPerElement(mlir::Type type);

} // namespace hlokit
