#pragma once

#include "mlir/IR/Operation.h"

// What a script may want to know of one op.

namespace hlokit {

/// Its attributes, in kinds that need no parsing: dimension numbers and channels as dictionaries,
/// and enumerations and symbols as strings.
mlir::DictionaryAttr plainAttributes(mlir::Operation *op);

/// "scope at file:line:column", with whichever of the two parts are known.
std::string originOf(mlir::Operation *op);

} // namespace hlokit
