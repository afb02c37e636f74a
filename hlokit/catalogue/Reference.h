#pragma once

#include "llvm/Support/raw_ostream.h"

namespace hlokit::catalogue {

/// A section of Markdown for each operation, by name.
void writeReference(llvm::raw_ostream &os);

} // namespace hlokit::catalogue
