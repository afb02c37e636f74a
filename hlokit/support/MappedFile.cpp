// A mapping outlives the removal or replacement of its file. Writing in place would show through
// it, and reading past a truncation is a bus error. So we hold a lease on the file, and move to a
// private copy at the same addresses before a writer is let in. With no lease, we start with the
// copy.

#include "hlokit/support/MappedFile.h"

#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/Leases.h"
#include "hlokit/support/Progress.h"
#include "hlokit/support/SharedBytes.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

#include <atomic>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace mlir;

namespace hlokit {
namespace {

constexpr size_t kMostResident = 8 << 20;

/// Zeros that keep what is written to them even when their pages are given back: in a temporary
/// file with no name, or in memory if there is no room for one.
void *mapScratch(size_t size) {
  SmallString<64> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  int file = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  bool hasRoom = file >= 0 && !fallocate(file, 0, 0, off_t(size));
  void *scratch = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       hasRoom ? MAP_SHARED : MAP_SHARED | MAP_ANONYMOUS, hasRoom ? file : -1, 0);
  if (file >= 0)
    close(file);
  return scratch;
}

class MappedFile final : public SharedBytes {
public:
  MappedFile(StringRef name, bool isWritable) : name(name), isWritable(isWritable) {}

  ~MappedFile() override {
    lease.reset();
    if (start != MAP_FAILED)
      munmap(start, size() + 1);
  }

  std::error_code map(int file) {
    if (fstat(file, &original) || !mapInPlace(file))
      return {errno, std::generic_category()};
    content = {static_cast<char *>(start), size()};
    lease = Lease::take(file, [this](int leased) { moveToCopy(leased); });
    if (!lease)
      moveToCopy(file);
    if (hasFailed || !isUnchanged(file))
      return std::make_error_code(std::errc::device_or_resource_busy);
    return {};
  }

  void noteRead(uint64_t count) override {
    resident += count;
    if (resident >= kMostResident) {
      resident = 0;
      madvise(start, size(), MADV_DONTNEED);
    }
  }

  LogicalResult checkIntact(MLIRContext *context) override {
    if (lease)
      lease->settle();
    // The date alone says little: `touch` changes it, and nothing else.
    if (!hasFailed && !(lease && lease->wasOverrun() && looksChanged))
      return success();
    return emitFileError(context, name)
           << "this file was overwritten while it was in use, and no copy could be made in time";
  }

  MutableArrayRef<char> content;

private:
  size_t size() const { return original.st_size; }

  int protection() const { return isWritable ? PROT_READ | PROT_WRITE : PROT_READ; }

  bool mapInPlace(int file) {
    // The byte after the content is a null character, even on a page of its own.
    start = mmap(nullptr, size() + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start != MAP_FAILED &&
           mmap(start, size(), protection(), MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, file, 0) !=
               MAP_FAILED;
  }

  bool isUnchanged(int file) const {
    struct stat now;
    return !fstat(file, &now) && now.st_size == original.st_size &&
           now.st_mtim.tv_sec == original.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == original.st_mtim.tv_nsec;
  }

  bool copyTo(char *copy, int file) const {
    if (struct stat now; isWritable) {
      // What its user wrote is only in memory, which a truncation takes too.
      bool isWhole = !fstat(file, &now) && now.st_size >= original.st_size;
      return isWhole && llvm::copy(content, copy);
    }
    Progress progress("Reading " + llvm::sys::path::filename(name), size());
    for (size_t done = 0; done < size();) {
      ssize_t count = llvm::sys::RetryAfterSignal(-1, pread, file, copy + done,
                                                  std::min(kMostResident, size() - done), done);
      if (count <= 0)
        return false;
      madvise(copy, size(), MADV_DONTNEED);
      done += count;
      progress.advance(count);
    }
    return true;
  }

  void moveToCopy(int file) {
    size_t length = size() + 1;
    // A child of `fork` would share what is written to scratch memory.
    void *copy = isWritable
                     ? mmap(nullptr, length, protection(), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : mapScratch(length);
    hasFailed = copy == MAP_FAILED || !copyTo(static_cast<char *>(copy), file);
    looksChanged = !isUnchanged(file);
    if (copy == MAP_FAILED ||
        mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
      hasFailed = true;
      // Zeros can at least be read until the loss is reported.
      std::ignore =
          mmap(start, length, protection(), MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    }
  }

  const std::string name;
  const bool isWritable;
  std::atomic<bool> hasFailed = false, looksChanged = false;
  struct stat original = {};
  void *start = MAP_FAILED;
  std::atomic<uint64_t> resident = 0;
  std::unique_ptr<Lease> lease;
};

} // namespace

llvm::ErrorOr<Buffer> mapFile(int file, StringRef name) {
  auto mapped = std::make_shared<MappedFile>(name, /*isWritable=*/false);
  if (std::error_code error = mapped->map(file))
    return error;
  return SharedBytes::publish(mapped, {mapped->content.data(), mapped->content.size()}, name);
}

llvm::ErrorOr<std::shared_ptr<MutableArrayRef<char>>> mapFileWritable(int file, StringRef name) {
  auto mapped = std::make_shared<MappedFile>(name, /*isWritable=*/true);
  if (std::error_code error = mapped->map(file))
    return error;
  return std::shared_ptr<MutableArrayRef<char>>(mapped, &mapped->content);
}

} // namespace hlokit
