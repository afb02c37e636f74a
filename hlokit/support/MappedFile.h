#pragma once

#include "hlokit/support/Files.h"

namespace hlokit {

/// The content of an open regular file as SharedBytes. It stays as it is now, whatever happens to
/// the file.
llvm::ErrorOr<Buffer> mapFile(int file, llvm::StringRef name);

/// The same as memory of the caller's own: what is written to it does not reach the file.
llvm::ErrorOr<std::shared_ptr<llvm::MutableArrayRef<char>>> mapFileWritable(int file,
                                                                            llvm::StringRef name);

} // namespace hlokit
