#include "hlokit/support/Files.h"

#include "hlokit/support/Constants.h"
#include "hlokit/support/Diagnostics.h"
#include "hlokit/support/MappedFile.h"
#include "hlokit/support/Progress.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <filesystem>
#include <unistd.h>

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace hlokit {
namespace {

bool handlesSignals = false;

/// The file that `path` leads to, which need not exist yet. Nothing if it names a descriptor, as
/// /dev/stdout does: whoever opened that file would not see a replacement.
std::optional<std::filesystem::path> followLinks(std::filesystem::path path) {
  std::error_code error;
  while (std::filesystem::is_symlink(path, error)) {
    std::filesystem::path folder =
        std::filesystem::canonical(std::filesystem::absolute(path, error).parent_path(), error);
    if (folder.string().starts_with("/proc/"))
      return std::nullopt;
    path = folder / std::filesystem::read_symlink(path, error);
  }
  return path;
}

class Output {
public:
  std::error_code open(StringRef path) {
    if (path == "-")
      return openDirectly(path);
    fs::file_status old;
    std::error_code error = fs::status(path, old);
    bool exists = !error;
    if (error && error != std::errc::no_such_file_or_directory)
      return error;
    std::optional<std::filesystem::path> file = followLinks(path.str());
    if (!file || (exists && !fs::is_regular_file(old)))
      return openDirectly(path);
    if (exists && !fs::can_write(path))
      return std::make_error_code(std::errc::permission_denied);

    target = file->string();
    // The name is made here because createUniqueFile would also replace each % in the folder's.
    SmallString<32> name;
    fs::createUniquePath(".hlokit-%%%%%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
    std::string sibling = file->replace_filename(name.c_str()).string();
    int descriptor;
    error = fs::openFileForWrite(sibling, descriptor, fs::CD_CreateNew);
    if (error)
      return error;
    temporary = sibling;
    if (handlesSignals)
      llvm::sys::RemoveFileOnSignal(temporary);
    os.emplace(descriptor, /*shouldClose=*/true);
    // Some file systems have no permissions, which is no reason to refuse them.
    if (exists)
      std::ignore = fs::setPermissions(descriptor, old.permissions());
    return {};
  }

  llvm::raw_fd_ostream &stream() { return *os; }

  std::error_code commit() {
    os->flush();
    if (!temporary.empty())
      os->close();
    if (os->has_error() || temporary.empty())
      return os->error();
    return fs::rename(temporary, target);
  }

  ~Output() {
    // A stream that ends with an error aborts the process.
    if (os) {
      os->flush();
      os->clear_error();
    }
    if (!temporary.empty()) {
      std::ignore = fs::remove(temporary);
      llvm::sys::DontRemoveFileOnSignal(temporary);
    }
  }

private:
  std::error_code openDirectly(StringRef path) {
    std::error_code error;
    os.emplace(path, error, fs::CD_OpenAlways, fs::FA_Write, fs::OF_Append);
    return error;
  }

  std::optional<llvm::raw_fd_ostream> os;
  std::string target, temporary;
};

/// Passes bytes on to a file, and shows how far it is.
class ReportingStream final : public raw_ostream {
public:
  ReportingStream(llvm::raw_fd_ostream &file, StringRef name)
      : raw_ostream(/*unbuffered=*/file.is_displayed()), file(file),
        isQuiet(file.is_displayed() || !file.supportsSeeking()), name(name) {}
  ~ReportingStream() override { flush(); }

  void reserveExtraSpace(uint64_t size) override { expected = tell() + size; }

private:
  void write_impl(const char *data, size_t size) override {
    // The time before the first byte is not spent on writing.
    if (!progress && !isQuiet)
      progress.emplace("Writing " + llvm::sys::path::filename(name), expected);
    passOver({data, size}, [&](StringRef piece) {
      file << piece;
      if (progress)
        progress->advance(piece.size());
      return !file.has_error();
    });
    position += size;
  }
  uint64_t current_pos() const override { return position; }
  size_t preferred_buffer_size() const override { return 1 << 16; }

  llvm::raw_fd_ostream &file;
  /// What goes down a pipe may well end on the terminal.
  const bool isQuiet;
  StringRef name;
  std::optional<Progress> progress;
  uint64_t position = 0, expected = 0;
};

llvm::ErrorOr<Buffer> readOpenFile(int file, StringRef name) {
  fs::file_status status;
  if (!fs::status(file, status) && fs::is_regular_file(status) &&
      status.getSize() >= kLeastSharedFile && lseek(file, 0, SEEK_CUR) == 0)
    return mapFile(file, name);
  if (file == STDIN_FILENO)
    return llvm::MemoryBuffer::getSTDIN();
  // LLVM would map it unless it is volatile, with nothing to guard the mapping.
  return llvm::MemoryBuffer::getOpenFile(file, name, /*FileSize=*/-1,
                                         /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
}

llvm::ErrorOr<Buffer> readPath(StringRef path) {
  if (path == "-")
    return readOpenFile(STDIN_FILENO, "<stdin>");
  int file;
  if (std::error_code error = fs::openFileForRead(path, file))
    return error;
  llvm::scope_exit closing([&] { close(file); });
  return readOpenFile(file, path);
}

} // namespace

std::unique_ptr<llvm::WritableMemoryBuffer> copyBuffer(StringRef content, StringRef name) {
  auto copy =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(content.size(), name, llvm::Align(4096));
  if (!copy)
    throw std::bad_alloc();
  llvm::copy(content, copy->getBufferStart());
  return copy;
}

Buffer withoutByteOrderMark(Buffer text) {
  StringRef content = text->getBuffer(), name = text->getBufferIdentifier();
  std::string converted;
  if (ArrayRef<char> bytes(content.data(), content.size());
      llvm::hasUTF16ByteOrderMark(bytes) && llvm::convertUTF16ToUTF8String(bytes, converted))
    return copyBuffer(converted, name);
  if (content.consume_front("\xEF\xBB\xBF"))
    return copyBuffer(content, name);
  return text;
}

Buffer readFile(StringRef path, MLIRContext *context) {
  llvm::ErrorOr<Buffer> buffer = readPath(path);
  if (buffer)
    return std::move(*buffer);
  emitFileError(context, path) << "cannot read this file: " << buffer.getError().message();
  return nullptr;
}

LogicalResult writeFile(StringRef path, MLIRContext *context,
                        function_ref<LogicalResult(raw_ostream &)> write) {
  StringRef name = path == "-" ? "<stdout>" : path;
  Output output;
  std::error_code error = output.open(path);
  if (!error) {
    ReportingStream os(output.stream(), name);
    if (failed(write(os)) || failed(checkSharedFiles(context)))
      return failure();
    os.flush();
    error = output.commit();
  }
  if (error)
    return emitFileError(context, name) << "cannot write this file: " << error.message();
  return success();
}

void removeUnfinishedFilesOnSignal() { handlesSignals = true; }

} // namespace hlokit
