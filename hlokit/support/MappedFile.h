#pragma once

#include "hlokit/support/Files.h"

namespace hlokit {

/// The content of an open regular file as SharedBytes. It stays as it is now, whatever happens to
/// the file.
llvm::ErrorOr<Buffer> mapFile(int file, llvm::StringRef name);

} // namespace hlokit
