#pragma once

#include "hlokit/support/Files.h"
#include "mlir/IR/MLIRContext.h"

// The content of a large file is not copied: constants and arrays point into it, and share in
// owning it. The owner is found from an address, so those who read bytes need not know their
// origin.

namespace hlokit {

/// Below this size, content is copied instead.
constexpr uint64_t kLeastSharedFile = 1 << 20;

/// Bytes that never change while this object lives.
class SharedBytes {
public:
  virtual ~SharedBytes();

  /// The object that holds `bytes`, or null.
  static std::shared_ptr<SharedBytes> ownerOf(llvm::StringRef bytes);

  /// A buffer of `content`, which ends before a null character and which `owner` holds.
  static Buffer publish(std::shared_ptr<SharedBytes> owner, llvm::StringRef content,
                        llvm::StringRef name);

  /// Says that so many bytes were read and are not needed again soon. Pages of a mapped file that
  /// have been read otherwise count as the process's memory for good.
  virtual void noteRead(uint64_t) {}

  /// Reports an error if the bytes did change.
  virtual mlir::LogicalResult checkIntact(mlir::MLIRContext *) { return mlir::success(); }

private:
  const char *end = nullptr;
};

/// Lets constants point into `content`, which ends before a null character and which `keeper` keeps
/// alive and unchanged.
Buffer shareBuffer(llvm::StringRef content, llvm::StringRef name,
                   std::shared_ptr<const void> keeper);

/// Visits any bytes piece by piece, for as long as `visit` returns true. If they are mapped from a
/// file, they do not stay in memory. Each piece but the last is a multiple of 4096 bytes.
bool passOver(llvm::StringRef bytes, llvm::function_ref<bool(llvm::StringRef)> visit);

/// Copies them in that way, and advances the thread's Progress.
void copyInPassing(llvm::StringRef bytes, char *to);

} // namespace hlokit
