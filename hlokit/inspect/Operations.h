#pragma once

#include "llvm/Support/raw_ostream.h"

namespace hlokit {

/// A section of Markdown for each operation of the catalogue, by name.
void writeOperations(llvm::raw_ostream &os);

} // namespace hlokit
