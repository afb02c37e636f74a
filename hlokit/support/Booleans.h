#pragma once

#include "hlokit/support/Files.h"

// A large constant is printed as a hexadecimal string. For booleans, MLIR 22 puts eight in a byte,
// while later versions, and so jaxlib, give each a byte and refuse the packed form.

namespace hlokit {

/// Rewrites the boolean constants of later versions for MLIR 22. Lines and columns stay the same.
Buffer packBooleanConstants(Buffer text);

/// Writes whole lines from MLIR's printer, with boolean constants as later versions print them.
void unpackBooleanConstants(llvm::StringRef lines, llvm::raw_ostream &os);

} // namespace hlokit
