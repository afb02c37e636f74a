#pragma once

#include "hlokit/portable/read/Entries.h"
#include "mlir/IR/OperationSupport.h"

// Plain bytecode holds parts that only their own dialect can decode.

namespace hlokit::portable {

Attribute readForeignAttribute(EntryReader &in, StringRef dialect);
Type readForeignType(EntryReader &in, StringRef dialect);

/// Reads the properties of a registered op.
void readProperties(EntryReader &in, OperationState &state);

} // namespace hlokit::portable
